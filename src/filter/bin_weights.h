// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"

namespace bsssep {

// How much an error in a filter costs in each bin: the input's covariance R, tempered so that it
// can be inverted. Filters are 1 x microphones and are changed in place.
class BinWeights {
 public:
  explicit BinWeights(const ComplexBins& covariance);

  // g R
  void weigh(ComplexBins& filter) const;
  // (target[row] - g) R
  void weigh_error(const ComplexBins& target, int row, ComplexBins& filter) const;
  // g inverse(R)
  void unweigh(ComplexBins& filter) const;

  // The sum of (target[row] - g) R (target[row] - g)^H, over that for g = 0.
  [[nodiscard]] float relative_error(const ComplexBins& target, int row,
                                     const ComplexBins& filter) const;

 private:
  ComplexBins weights_;
  ComplexBins inverse_;
};

}  // namespace bsssep
