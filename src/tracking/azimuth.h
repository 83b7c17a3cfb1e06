// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>
#include <span>

namespace bsssep {

// The direction in the x-y plane, in degrees, of the plane wave that best explains the `delays`, in
// seconds, at microphones with these `positions`, in metres. A straight array cannot tell its two
// sides apart, and gives the smaller angle.
float find_azimuth(std::span<const std::array<double, 3>> positions, std::span<const float> delays);

}  // namespace bsssep
