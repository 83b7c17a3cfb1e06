// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>
#include <optional>

#include "settings.h"

namespace bsssep {

// How hard it pays to take out what linear filters leave. They leave little in the open air. They
// leave much of talkers who sway, and what they leave is plain to see where talkers take turns.
enum class Cleanup { kLight, kUsual, kThorough };

// What is known of the source on one output.
struct SourceReport {
  bool spare = false;  // counting has put no source here: the output is digital silence
  bool found = false;  // a source has been heard and told from the others; the fields below hold
  int channel = 0;     // the input channel at which it is heard
  // Seconds by which it reaches each microphone after the first, in the order of `microphones`.
  std::array<float, kMaxChannels> delays{};
  // Degrees from the x axis towards the y axis, in [0, 360). Needs Settings::positions.
  std::optional<float> azimuth;
  Cleanup cleanup = Cleanup::kUsual;  // the same on every output, found or not
};

}  // namespace bsssep
