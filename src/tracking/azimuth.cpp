// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/azimuth.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace bsssep {

float find_azimuth(std::span<const std::array<double, 3>> positions,
                   std::span<const float> delays) {
  constexpr double kSpeedOfSound = 343;  // m/s
  constexpr double kTie = 1e-12;         // m^2
  int best = 0;
  double least = std::numeric_limits<double>::max();
  for (int degrees = 0; degrees < 360; ++degrees) {
    const double x = std::cos(degrees * std::numbers::pi / 180);
    const double y = std::sin(degrees * std::numbers::pi / 180);
    double sum = 0;
    double squares = 0;
    for (std::size_t m = 0; m < positions.size(); ++m) {
      const double error = delays[m] * kSpeedOfSound + x * positions[m][0] + y * positions[m][1];
      sum += error;
      squares += error * error;
    }
    const double spread = squares - sum * sum / static_cast<double>(positions.size());
    if (spread < least - kTie) {
      least = spread;
      best = degrees;
    }
  }
  return static_cast<float>(best);
}

}  // namespace bsssep
