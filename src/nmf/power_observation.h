// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <vector>

#include "nmf/moments.h"
#include "nmf/nmf.h"

namespace bsssep {

// Signals that each hold one source, and perhaps some leakage of the others. Signal n is Gaussian
// with variance
//
//   v_n(f, t) + sum_(k != n) g_nk(f) p_k(f, t) + floor(f),
//
// where p_k is the power observed in signal k. It predicts the leakage far better than the low-rank
// v_k does. Without leakage this is plain Itakura-Saito NMF of each signal.
class PowerObservation : public Observation {
 public:
  // Every g starts at `leakage`; 0 stays 0. `powers` must outlive it.
  PowerObservation(const Moments& powers, float leakage);

  void differentiate(Tile& tile, bool gather) override;
  void adapt(Band band, const Workers& workers) override;
  [[nodiscard]] bool scales_variances() const override { return false; }

  [[nodiscard]] const Moments& powers() const { return powers_; }
  // g, signals x signals, with a diagonal of zeros.
  [[nodiscard]] const RealBins& leakage() const { return leakage_; }
  // A start for each signal's source.
  [[nodiscard]] std::vector<Nmf> random_sources(int components) const;

 private:
  const Moments& powers_;
  RealBins leakage_;
  RealBins rise_;  // of the likelihood with g, summed over frames
  RealBins fall_;
};

}  // namespace bsssep
