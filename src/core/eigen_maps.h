// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>
#include <span>

namespace bsssep {

inline Eigen::Map<Eigen::ArrayXf> as_array(std::span<float> samples) {
  return {samples.data(), std::ssize(samples)};
}

inline Eigen::Map<const Eigen::ArrayXf> as_array(std::span<const float> samples) {
  return {samples.data(), std::ssize(samples)};
}

}  // namespace bsssep
