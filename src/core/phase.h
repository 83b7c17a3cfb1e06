// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cmath>
#include <complex>
#include <numbers>

namespace bsssep {

// With the magnitude removed: the phase transform of Knapp and Carter (1976). Zero stays zero.
inline std::complex<float> phase_of(std::complex<float> value) {
  const std::complex<double> wide = value;  // Squaring could overflow.
  return std::complex<float>(wide / std::sqrt(std::norm(wide) + 1e-60));
}

// What a delay of so many periods multiplies a frequency by.
inline std::complex<float> delay_by(double periods) {
  return std::complex<float>(std::polar(1.0, -2 * std::numbers::pi * periods));
}

}  // namespace bsssep
