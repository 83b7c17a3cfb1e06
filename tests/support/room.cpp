// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/room.h"

#include <cmath>
#include <numbers>
#include <random>

namespace bsssep::test {
namespace {

using std::numbers::pi;

constexpr int kSincHalfWidth = 8;  // samples

// Adds an impulse at a fractional sample, as a Hann-windowed sinc.
void add_impulse(Signal& response, double position, double gain) {
  static const auto kTable = [] {
    std::array<std::array<float, 2 * kSincHalfWidth>, 256> table{};  // [fraction][tap]
    for (std::size_t step = 0; step < table.size(); ++step) {
      for (int tap = 0; tap < 2 * kSincHalfWidth; ++tap) {
        const double x = pi * (tap + 1 - kSincHalfWidth - (step + 0.5) / table.size());
        table[step][tap] = std::sin(x) / x * (0.5 + 0.5 * std::cos(x / kSincHalfWidth));
      }
    }
    return table;
  }();
  const auto whole = static_cast<int>(position);
  int n = whole + 1 - kSincHalfWidth;
  for (const float tap : kTable[static_cast<std::size_t>((position - whole) * kTable.size())]) {
    if (n >= 0 && n < std::ssize(response)) response[n] += gain * tap;
    ++n;
  }
}

// The share of amplitude that survives one wall.
double reflection(const Room& room) {
  if (room.reverberation_seconds == 0) return 0;
  const auto [x, y, z] = room.size;
  const double surface = 2 * (x * y + y * z + z * x);
  return std::exp(-0.0805 * x * y * z / (surface * room.reverberation_seconds));
}

// The coordinate of the image that lies `order` walls away along one axis.
double mirror(double coordinate, double size, int order) {
  return order * size + (order % 2 == 0 ? coordinate : size - coordinate);
}

}  // namespace

Signal impulse_response(const Room& room, const Point& source, const Point& microphone, int rate) {
  const double reach = kSpeedOfSound * room.reverberation_seconds +
                       std::hypot(room.size[0], room.size[1], room.size[2]);
  Signal response(std::lround(reach / kSpeedOfSound * rate) + kSincHalfWidth);
  const double wall = reflection(room);
  std::array<int, 3> limit{};
  for (int axis = 0; axis < 3; ++axis) limit[axis] = static_cast<int>(reach / room.size[axis]) + 1;

  // Images on a perfect grid ring like a comb, and pile up at DC if all have one sign. Every
  // microphone draws the same numbers, and so hears the same images.
  std::mt19937 random(room.seed);
  std::uniform_real_distribution scatter(-0.05, 0.05);
  for (int i = -limit[0]; i <= limit[0]; ++i) {
    for (int j = -limit[1]; j <= limit[1]; ++j) {
      for (int k = -limit[2]; k <= limit[2]; ++k) {
        const std::array order = {i, j, k};
        const int walls = std::abs(i) + std::abs(j) + std::abs(k);
        Point path{};
        for (int axis = 0; axis < 3; ++axis) {
          path[axis] = mirror(source[axis], room.size[axis], order[axis]) - microphone[axis] +
                       (walls > 0 ? scatter(random) : 0);
        }
        const double sign = walls > 2 && random() % 2 == 0 ? -1 : 1;
        const double distance = std::hypot(path[0], path[1], path[2]);
        if (distance > reach) continue;
        add_impulse(response, distance / kSpeedOfSound * rate,
                    sign * std::pow(wall, walls) / distance);
      }
    }
  }
  return response;
}

Point around(const Point& centre, double radius, double degrees) {
  const double angle = degrees * pi / 180;
  return {centre[0] + radius * std::cos(angle), centre[1] + radius * std::sin(angle), centre[2]};
}

std::vector<Point> ring(const Point& centre, double radius, int count) {
  std::vector<Point> points(count);
  for (int m = 0; m < count; ++m) points[m] = around(centre, radius, 360.0 * m / count);
  return points;
}

}  // namespace bsssep::test
