// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>
#include <vector>

#include "support/signals.h"

namespace bsssep::test {

using Point = std::array<double, 3>;  // metres from a corner of the room

inline constexpr double kSpeedOfSound = 343;  // m/s

// A shoebox whose walls all absorb alike.
struct Room {
  Point size = {6, 5, 3};
  double reverberation_seconds = 0.2;  // RT60 by Eyring's formula; 0 is free field
  unsigned seed = 0;                   // of the slight scatter of the reflections
};

// By the image-source method of Allen and Berkley (1979). Direct sound from 1 m has unit gain.
[[nodiscard]] Signal impulse_response(const Room& room, const Point& source,
                                      const Point& microphone, int rate);

// The point at `radius` from `centre`, `degrees` from the x axis towards the y axis.
[[nodiscard]] Point around(const Point& centre, double radius, double degrees);
// Evenly spaced on a level circle, the first at 0 degrees.
[[nodiscard]] std::vector<Point> ring(const Point& centre, double radius, int count);

}  // namespace bsssep::test
