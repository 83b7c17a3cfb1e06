// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "nmf/moments.h"

namespace bsssep {

// Clusters each bin's frames by the direction of x, with a mixture of complex angular central
// Gaussians (cACGMM; Ito et al. 2016), and aligns the bins. It is the start that NMF-EM needs when
// there are more sources than microphones. Clusters keep their numbers from one window to the next.
class DirectionClusters {
 public:
  // Up to `memory` frames of each source weigh on later windows. They age only while it is heard.
  DirectionClusters(int sources, double bin_hertz, float memory)
      : sources_(sources), bin_hertz_(bin_hertz), memory_(memory) {}

  // Returns each source's posterior probability, frames x sources. `fresh` is the share of the
  // frames that no earlier call has seen.
  RealBins fit(const Moments& covariances, float fresh, const Workers& workers);
  // The clusters' covariances, a packed row per source, with a mean diagonal of 1.
  [[nodiscard]] const RealBins& spatial() const { return spatial_; }

 private:
  int sources_;
  double bin_hertz_;
  float memory_;
  RealBins spatial_;
  RealBins weights_;  // 1 x sources: the frames behind spatial_
  float frames_heard_ = 0;
};

}  // namespace bsssep
