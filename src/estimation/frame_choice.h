// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>

#include "ica/ica.h"

namespace bsssep {

inline constexpr float kUsualRoughness = 0.3F;   // of a room with 0.3 s of reverberation
inline constexpr float kRoughnessOfDry = 0.02F;  // below this, there is next to no echo

// The longest frame to use at a latency, in samples: 1 to 2 s.
int longest_frame_size(int rate, std::int64_t latency);

// Longer frames hold more of the room's echo, but leave fewer frames to learn from. `seconds` is
// the audio at hand, and `roughness` is from measure_roughness().
int choose_frame_size(int rate, double seconds, int sources, int microphones, float roughness);

// The frames to finish with, after a survey on frames of `surveyed` samples. Once the bins are
// aligned, fewer frames will do.
int lengthen_frames(int surveyed, int rate, double seconds, int sources);

// The step between the bins of such frames that are surveyed: about 4 Hz or more.
int survey_step(int frame_size, int rate);
// The step between those above 8 kHz that are estimated.
int thinning(int frame_size, int rate);

// How fast the sources' steering changes with frequency, which only echo brings about: about 0.005
// in the open air, and 0.1 to 0.5 in rooms. The bins of the aligned `demixing` are `bin_hz` apart.
float measure_roughness(const Demixing& demixing, double bin_hz);

}  // namespace bsssep
