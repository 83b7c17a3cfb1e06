// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "ica/ica.h"

namespace bsssep {

// The most that choose_frame_size() gives: about a second.
int longest_frame_size(int rate);

// Longer frames hold more of the room's echo, but leave fewer frames to learn from. `seconds` is
// the audio at hand, and `roughness` is from measure_roughness(), or 1 if unknown.
int choose_frame_size(int rate, double seconds, int sources, float roughness);

// How fast the sources' steering changes with frequency, which only echo brings about: near 0 in
// the open air, 0.01 and more in rooms. The bins of the aligned `demixing` are `bin_hz` apart.
float measure_roughness(const Demixing& demixing, double bin_hz);

}  // namespace bsssep
