// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/bins.h"

namespace bsssep {

// The power of aligned outputs in narrow bands of the range where voices are strong: the evidence
// for whether each is a source of its own, and for when it is heard.
class BandPowers {
 public:
  // `powers` is frames x sources, with bins `bin_hz` apart.
  BandPowers(const RealBins& powers, double bin_hz);

  [[nodiscard]] int sources() const { return static_cast<int>(powers_.size()); }
  // Frames x sources, summed over the bands.
  [[nodiscard]] const Eigen::ArrayXXf& envelopes() const { return envelopes_; }

  // The least of an envelope, leaving out the frames at the ends, which are partly empty.
  [[nodiscard]] float floor(int k) const {
    return envelopes_.col(k).segment(2, envelopes_.rows() - 4).minCoeff();
  }
  // Frames x sources, with a mean of about one: the power from 200 to 750 Hz, which separates best.
  [[nodiscard]] Eigen::ArrayXXf activities() const;

  // From 0 to 1, how much of its power output k has at times and pitches where the others cannot
  // account for it. Their echo has none, and nor has steady noise.
  [[nodiscard]] float distinctness(int k) const;
  // Up to 1, the correlation of two outputs' spectra while both sound. It is high when a talker who
  // moves has been split by position.
  [[nodiscard]] float likeness(int k, int j) const;

 private:
  std::vector<Eigen::ArrayXXf> powers_;  // per source, frames x bands, over each band's mean
  std::vector<Eigen::ArrayXXf> shapes_;  // their roots, centred and of unit length in each frame
  Eigen::ArrayXXf means_;                // bands x sources
  Eigen::ArrayXXf envelopes_;
};

}  // namespace bsssep
