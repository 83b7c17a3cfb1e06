// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/resampling.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/eigen_maps.h"

namespace bsssep {
namespace {

// out[n] = in(start + n)
void shift(std::span<const float> in, double start, std::span<float> out) {
  using std::numbers::pi;
  constexpr int kReach = 16;  // samples each way, which is enough up to 0.45 of the rate
  const auto whole = static_cast<std::int64_t>(std::floor(start));
  const double part = start - static_cast<double>(whole);
  const auto add = [&](std::int64_t offset, double gain) {
    const std::int64_t first = std::max<std::int64_t>(-offset, 0);
    const std::int64_t count = std::min(std::ssize(out), std::ssize(in) - offset) - first;
    if (count <= 0) return;
    as_array(out.subspan(first, count)) +=
        static_cast<float>(gain) * as_array(in.subspan(first + offset, count));
  };
  std::ranges::fill(out, 0.F);
  if (part < 1e-6 || part > 1 - 1e-6) return add(std::llround(start), 1);
  for (int i = 1 - kReach; i <= kReach; ++i) {
    const double x = pi * (i - part);
    add(whole + i, std::sin(x) / x * (1 + std::cos(x / kReach)) / 2);
  }
}

}  // namespace

void resample(std::span<const float> in, double start, double step, std::span<float> out) {
  constexpr double kMostError = 0.01;  // samples, at the ends of a piece that is shifted as one
  const auto piece = static_cast<std::size_t>(2 * kMostError / (std::abs(step - 1) + 1e-9)) + 1;
  for (std::size_t first = 0; first < out.size(); first += piece) {
    const std::size_t count = std::min(piece, out.size() - first);
    const double half = static_cast<double>(count) / 2;
    shift(in, start + (static_cast<double>(first) + half) * step - half, out.subspan(first, count));
  }
}

}  // namespace bsssep
