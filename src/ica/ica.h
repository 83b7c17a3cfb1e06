// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>
#include <vector>

#include "core/bins.h"
#include "core/workers.h"
#include "settings.h"

namespace bsssep {

// Per bin, y = unmixing x separates the microphones x. Each y has unit power.
struct Demixing {
  [[nodiscard]] int bins() const { return unmixing.bins(); }
  [[nodiscard]] int sources() const { return unmixing.rows(); }
  [[nodiscard]] int microphones() const { return unmixing.columns(); }

  ComplexBins unmixing;    // sources x microphones
  ComplexBins steering;    // sources x microphones: x is closest to the sum of steering[k] y_k
  ComplexBins covariance;  // microphones x microphones: the mean of x x^H
  // From refine_bins() only. 1 x sources: the share of y that never pauses, such as noise and hum.
  RealBins steady_share;
};

struct IcaOptions {
  int sources = 0;
  int components = 0;  // principal components to work in, from `sources` to the microphones
  IcaRule rule = IcaRule::kAuxiliary;
  int passes = 0;
  float tolerance = 0;  // stops sooner once a pass changes the outputs by less than this power
};

// Frequency-domain ICA of each bin on its own, from the principal components. The order of the
// sources differs from bin to bin.
Demixing separate_bins(const Spectrogram& mixture, const IcaOptions& options,
                       const Workers& workers);

// What refine_bins() begins with.
struct Start {
  const ComplexBins& unmixing;  // aligned
  std::vector<int> bins;        // for each bin of the mixture, the one of `unmixing` to start from
  // Sources x frames, or empty: each source's power where it is known best. At high frequencies ICA
  // would sooner split one swaying talker by position than part two, and this holds it to the
  // talkers.
  std::span<const float> activities;
  int restart_bin = 0;  // from here up, the first pass goes by the activities alone
};

// Improves `start`, with each source's variance shared among neighbouring bins. That gives long
// frames, which are few, enough evidence.
Demixing refine_bins(const Spectrogram& mixture, const Start& start, const IcaOptions& options,
                     const Workers& workers);

}  // namespace bsssep
