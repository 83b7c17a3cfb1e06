// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>

#include "estimation/misfit.h"
#include "estimation/survey.h"
#include "stft/stft.h"

namespace bsssep {

// Watches new audio, for the price of one STFT, for signs that an estimate no longer holds.
class Monitor {
 public:
  // The bins of `bins` in which a change shows, and in which mere swaying does not.
  static BinRange telling_bins(const SparseBins& bins);

  // `demixing` is of `bins`, which came from `stft` with these channel `delays`.
  // `may_grow`: there is room for another source.
  Monitor(Stft stft, std::vector<int> delays, const SparseBins& bins, Demixing demixing,
          bool may_grow);

  // `audio` ends with `added` samples that are new since the last call. True if it does not fit.
  bool notice(AudioView audio, std::int64_t added);

 private:
  [[nodiscard]] bool has_much_news();
  void add_frame(AudioView audio, std::int64_t start);

  Stft stft_;
  std::vector<int> delays_;
  int step_;
  BinRange range_;
  Demixing demixing_;
  Floats usual_unexplained_;  // empty if newcomers are of no interest
  Spectrogram recent_;        // the oldest frame first
  std::vector<float> news_;   // per source, its energy since the estimate over that before
  int frames_learned_;
  int frames_seen_ = 0;
  std::int64_t unseen_ = 0;  // samples since the end of the last frame
};

}  // namespace bsssep
