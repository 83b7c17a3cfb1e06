// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>

#include "nmf/power_observation.h"

namespace bsssep {

// How far NMF is believed.
struct Caution {
  float overestimate;  // of the leakage: NMF has taken some of it for the source's own
  float surely_own;    // of an output's power: a sound that NMF did not fit is no leakage
};

// Wiener gains for the outputs of a linear separation. They take the others' leakage out of each
// output, and give it back what the linear filter missed of its own source, mostly reverberation.
class LeakageFilter {
 public:
  // `sources` were fitted to `observation`, which must outlive the filter.
  LeakageFilter(std::span<const Nmf> sources, const PowerObservation& observation, Caution caution,
                const Workers& workers);

  // Refines `estimates`, a column per source, in place. `mixtures` has the microphone that each is
  // heard at, or one column for all: the results then sum to it.
  void apply(const Spectrogram& mixtures, Spectrogram& estimates, const Workers& workers) const;

 private:
  int pooled_;
  RealBins gains_;   // rows x sources
  RealBins powers_;  // each source's posterior power, likewise
};

}  // namespace bsssep
