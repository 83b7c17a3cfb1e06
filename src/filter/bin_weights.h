// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/covariance.h"

namespace bsssep {

// How much an error in a filter costs in each bin: the input's covariance R, tempered so that it
// can be inverted. Filters are 1 x microphones and are changed in place.
class BinWeights {
 public:
  explicit BinWeights(const Covariance& covariance);

  // g R
  void weigh(ComplexBins& filter) const;
  // (target - g) R
  void weigh_error(const ComplexBins& target, ComplexBins& filter) const;
  // g inverse(R)
  void unweigh(ComplexBins& filter) const;

  // The sum of (target - g) R (target - g)^H, over that for g = 0.
  [[nodiscard]] float relative_error(const ComplexBins& target, const ComplexBins& filter) const;

 private:
  Covariance weights_;
  Covariance inverse_;  // whose components are subtracted
};

}  // namespace bsssep
