// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"
#include "core/covariance.h"
#include "core/workers.h"
#include "settings.h"

namespace bsssep {

// Per bin, y = unmixing x separates the microphones x. Each y has unit power.
struct Demixing {
  Demixing() = default;
  // The contents are unset.
  Demixing(const Spectrogram& mixture, int sources, int components);

  [[nodiscard]] int bins() const { return unmixing.bins(); }
  // If it has all the bins of an STFT.
  [[nodiscard]] int frame_size() const { return 2 * (bins() - 1); }
  [[nodiscard]] int sources() const { return unmixing.rows(); }
  [[nodiscard]] int microphones() const { return unmixing.columns(); }

  ComplexBins unmixing;   // sources x microphones
  ComplexBins steering;   // sources x microphones: x is closest to the sum of steering[k] y_k
  Covariance covariance;  // of x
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

}  // namespace bsssep
