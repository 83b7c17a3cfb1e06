// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstddef>

#include "alignment/assignment.h"
#include "core/bins.h"
#include "core/workers.h"

namespace bsssep {

inline constexpr int kBearingSize = 2;  // numbers per microphone

// Each source's share of its bin's power in every frame, less its mean and scaled to unit length:
// Quan and Bae's P. A bin's "envelopes" are sources() rows of stride() floats, padded with zeros.
class PowerRatios {
 public:
  // `powers` is frames x sources. With `steering`, sources x microphones, a few numbers on each
  // source's bearing follow its frames: they decide where the frames are too few or too alike.
  // `more_powers` has further frames.
  PowerRatios(const RealBins& powers, const Workers& workers, const ComplexBins& steering = {},
              const RealBins& more_powers = {});

  [[nodiscard]] int bins() const { return bins_; }
  [[nodiscard]] int sources() const { return sources_; }
  [[nodiscard]] int stride() const { return stride_; }
  float* operator[](int bin) { return &ratios_[std::size_t{1} * bin * sources_ * stride_]; }
  const float* operator[](int bin) const {
    return &ratios_[std::size_t{1} * bin * sources_ * stride_];
  }
  // Envelopes that are all zero.
  [[nodiscard]] Floats zeros() const { return Floats(std::size_t{1} * sources_ * stride_, 0.F); }

  // C = reference P(bin)^T.
  [[nodiscard]] Scores covariance(const float* reference, int bin) const;
  // sum[k] = decay sum[k] + gain P(bin)[order[k]]
  void accumulate(int bin, const Permutation& order, float gain, float decay, float* sum) const;

 private:
  int bins_;
  int sources_;
  int stride_;
  Floats ratios_;
};

}  // namespace bsssep
