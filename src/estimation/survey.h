// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"
#include "core/workers.h"
#include "estimation/band_powers.h"
#include "ica/ica.h"
#include "settings.h"

namespace bsssep {

// Every few bins of a spectrogram. Neighbours in long frames differ little, so ICA from
// scratch, alignment and counting, which take many passes, need only these. The paper's methods
// take them all.
struct SparseBins {
  // Those up to `hz`, without the brief frames: enough for counting.
  [[nodiscard]] SparseBins below(double hz) const;

  double bin_hz;
  Spectrogram mixture;
  // The same bins of short frames, or none. A voice's low notes and its high ones take turns over
  // a second, so that long frames would pair them with other talkers. Syllables show whose they
  // are.
  Spectrogram brief = {};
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

// The principal components to work in. One more than the sources keeps a quiet talker, who may be
// weaker than a loud one's echo. Any more fit chance as much as they cancel.
inline int components_for(int sources, int microphones) {
  return std::min(sources + 1, microphones);
}

}  // namespace bsssep
