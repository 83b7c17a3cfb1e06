// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "nmf/moments.h"
#include "nmf/nmf.h"

namespace bsssep {

// Microphones that hear a sum of sources (Ozerov and Fevotte 2010, Duong et al. 2010). They are
// jointly Gaussian with covariance
//
//   S(f, t) = sum_n v_n(f, t) R_n(f) + floor(f) I,   R_n = A_n A_n^H.
//
// A_n has `rank` columns. One column is a point source; more allow for rooms and wide stereo.
class SpatialObservation : public Observation {
 public:
  // Calls start_round(). `covariances` must outlive it.
  SpatialObservation(const Moments& covariances, int sources);

  // Makes every R the identity, at full rank.
  void start_round();
  // Starts from the `rank` strongest directions of `spatial`, which is laid out as spatial() is.
  void start_from(const RealBins& spatial, int rank, const Workers& workers);
  // Whether all bins move together, as they do for a source that was panned into the mix. They must
  // then be equal to begin with.
  void set_tied(bool tied) { tied_ = tied; }

  void differentiate(Tile& tile, bool gather) override;
  void adapt(Band band, const Workers& workers) override;
  [[nodiscard]] bool scales_variances() const override { return true; }

  [[nodiscard]] const Moments& covariances() const { return covariances_; }
  // R, a packed row per source, with its diffuse share.
  [[nodiscard]] const RealBins& spatial() const { return spatial_; }

 private:
  const Moments& covariances_;
  bool tied_ = false;
  ComplexBins factors_;  // a row per column of each A
  RealBins spatial_;
  RealBins sums_;  // per source, packed: sum_t v S^-1 X S^-1, then sum_t v S^-1
};

}  // namespace bsssep
