// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>

#include "nmf/spatial_observation.h"

namespace bsssep {

// The multichannel Wiener filter: source n's image is v_n R_n S^-1 x. The floor's share of x is
// divided among the sources, so that the images sum to x.
class WienerFilter {
 public:
  // `sources` were fitted to `observation`, whose moments are those of `mixture`.
  WienerFilter(Spectrogram mixture, std::span<const Nmf> sources,
               const SpatialObservation& observation, const Workers& workers);

  // One source at `count` microphones from `first` on.
  [[nodiscard]] Spectrogram image(int source, int first, int count, const Workers& workers) const;
  // The model's power for one source at one microphone, in arbitrary units.
  [[nodiscard]] double power(int source, int microphone) const;
  [[nodiscard]] const RealBins& spatial() const { return spatial_; }

 private:
  Spectrogram solved_;  // S^-1 x
  RealBins variances_;  // frames x (sources, then floor / their sum)
  RealBins totals_;     // 1 x sources: variances summed over frames
  RealBins spatial_;
};

}  // namespace bsssep
