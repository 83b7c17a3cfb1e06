// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/monitor.h"

#include <algorithm>
#include <array>

namespace bsssep {

BinRange Monitor::telling_bins(const SparseBins& bins) {
  constexpr double kLowestHz = 250;
  constexpr double kHighestHz = 1500;
  const int end = std::clamp(static_cast<int>(kHighestHz / bins.bin_hz), 1, bins.mixture.bins());
  return {std::min(static_cast<int>(kLowestHz / bins.bin_hz), end - 1), end};
}

Monitor::Monitor(Stft stft, std::vector<int> delays, const SparseBins& bins, Demixing demixing,
                 bool may_grow)
    : stft_(std::move(stft)),
      delays_(std::move(delays)),
      step_(bins.step),
      range_(telling_bins(bins)),
      demixing_(std::move(demixing)),
      recent_(range_.end, kChangeFrames, demixing_.microphones()),
      news_(demixing_.sources()),
      frames_learned_(bins.mixture.rows()) {
  recent_.set_zero();
  if (may_grow) usual_unexplained_ = unexplained_power(bins.mixture, demixing_, range_);
}

bool Monitor::notice(AudioView audio, std::int64_t added) {
  bool misfit = false;
  for (unseen_ += added; unseen_ >= stft_.hop();) {
    unseen_ -= stft_.hop();
    add_frame(audio, audio.samples - unseen_ - stft_.frame_size());
    ++frames_seen_;
    misfit = misfit || has_much_news() || find_change(recent_, demixing_, range_).has_value() ||
             (!usual_unexplained_.empty() && frames_seen_ > 2 &&
              has_newcomer(recent_, demixing_, usual_unexplained_, range_));
  }
  return misfit;
}

// A source that has been heard as much again as when it was learned can be learned far better.
bool Monitor::has_much_news() {
  const std::vector<float> powers = last_powers(recent_, demixing_, range_);
  for (std::size_t k = 0; k < powers.size(); ++k) news_[k] += powers[k] / frames_learned_;
  return std::ranges::max(news_) > 1;
}

void Monitor::add_frame(AudioView audio, std::int64_t start) {
  const int bins = std::min(stft_.bins(), recent_.blocks() * kBlockBins * step_);
  const Spectrogram frame =
      SparseBins(stft_.analyse(audio, std::array{start}, bins, Workers(1), delays_), step_, 0)
          .mixture;
  const int frame_floats = recent_.columns() * Spectrogram::kStep;
  for (int bin = 0; bin < recent_.bins(); bin += kBlockBins) {
    float* newest =
        std::copy_n(recent_.at(bin, 1), (kChangeFrames - 1) * frame_floats, recent_.at(bin));
    std::copy_n(frame.at(bin), frame_floats, newest);
  }
}

}  // namespace bsssep
