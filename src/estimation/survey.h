// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"
#include "core/workers.h"
#include "estimation/band_powers.h"
#include "ica/ica.h"
#include "settings.h"

namespace bsssep {

// Every `step`th bin of a spectrogram. Neighbours in long frames differ little, so ICA from
// scratch, alignment and counting, which take many passes, need only these.
struct SparseBins {
  SparseBins(const Spectrogram& all, int step, double all_bin_hz);
  // Those up to `hz`.
  [[nodiscard]] SparseBins below(double hz) const;

  int step;
  double bin_hz;
  Spectrogram mixture;

 private:
  SparseBins(int step, double bin_hz, Spectrogram mixture);
};

// How a Survey is made: the settings of the same names.
struct Method {
  IcaRule ica = IcaRule::kAuxiliary;
  Alignment alignment = Alignment::kClustered;
  int iterations = 0;
  bool operator==(const Method&) const = default;
};

// Aligned ICA with a given number of outputs.
struct Survey {
  Demixing demixing;
  BandPowers powers;
};

Survey make_survey(const SparseBins& bins, int sources, const Method& method,
                   const Workers& workers);

// Carries a survey of `bins` over to all the bins of `mixture`, and improves it.
Demixing complete_survey(const Survey& survey, const SparseBins& bins, const Spectrogram& mixture,
                         int iterations, const Workers& workers);

}  // namespace bsssep
