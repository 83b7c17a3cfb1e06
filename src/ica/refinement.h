// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>
#include <vector>

#include "ica/ica.h"

namespace bsssep {

// What refine_bins() begins with.
struct Start {
  const ComplexBins& unmixing;  // aligned
  std::vector<int> bins;        // for each bin of the mixture, the one of `unmixing` to start from
  // Sources x frames, or empty: each source's power where it is known best. At high frequencies ICA
  // would sooner split one swaying talker by position than part two, and this holds it to the
  // talkers.
  std::span<const float> activities;
  int restart_bin = 0;       // from here up, the first pass goes by the activities alone
  int unwindowed_below = 0;  // the mixture's bins that have Window::kNone
  int true_below = 0;        // those of them to finish on the filters' true outputs
  float quietest = 5e-5F;    // of a source's mean power: deeper pauses count for no more
};

// Improves `start`, with each source's variance shared among neighbouring bins. That gives long
// frames, which are few, enough evidence.
Demixing refine_bins(const Spectrogram& mixture, const Start& start, const IcaOptions& options,
                     const Workers& workers);

}  // namespace bsssep
