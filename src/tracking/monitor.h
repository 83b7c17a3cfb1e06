// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "estimation/analysis.h"
#include "estimation/misfit.h"

namespace bsssep {

// Watches new audio, for the price of one STFT, for signs that an estimate no longer holds. Only
// new audio shows them: long frames let ICA fit a few seconds from a new seat along with all the
// rest.
class Monitor {
 public:
  // The bins of the `completed` demixing that a Monitor of `analysis` needs.
  static Demixing select(const Analysis& analysis, const Demixing& completed, int rate);

  // `may_grow`: there is room for another source. Each of the `recent_moves` makes another less
  // readily believed: talkers who seem to keep moving are only swaying.
  Monitor(const Analysis& analysis, Demixing demixing, bool may_grow, int recent_moves);

  // `audio` ends with `added` samples that are new since the last call. If they are `idle`, mere
  // noise, they are no sign of anything.
  void watch(AudioView audio, std::int64_t added, bool idle);

  // Whether some source has been heard half as much again as when it was learned.
  [[nodiscard]] bool has_heard_more() const;
  // Whether there has been sound from somewhere new.
  [[nodiscard]] bool has_newcomer() const { return has_newcomer_; }
  // The offset in the audio from which someone has been speaking from a new seat.
  [[nodiscard]] std::optional<std::int64_t> moved_at() const { return moved_at_; }

 private:
  void add_frame(AudioView audio, std::int64_t start);
  void judge(std::int64_t middle);

  Stft stft_;
  std::vector<int> delays_;
  BinRange range_;
  Demixing demixing_;
  Floats usual_unexplained_;
  int frames_learned_;
  bool may_grow_;
  float usual_leak_;

  Spectrogram recent_;                         // the oldest frame first
  std::int64_t unseen_ = 0;                    // samples since the end of the last frame
  std::array<float, kMaxSources> energies_{};  // of each source, over that in the frames learned
  float leaked_ = 0;                           // a cumulative sum, since leaking_from_
  std::int64_t leaking_from_ = 0;
  bool has_newcomer_ = false;
  std::optional<std::int64_t> moved_at_;
};

}  // namespace bsssep
