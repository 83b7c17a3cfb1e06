// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/monitor.h"

#include <algorithm>

namespace bsssep {
namespace {

// The most that each gives for long.
constexpr float kLeakOfRoom = 0.02F;
constexpr float kLeakOfSway = 0.025F;

// Higher up, a swaying head looks like a change of seat.
BinRange telling_bins(const SparseBins& bins) {
  constexpr double kLowestHz = 200;
  constexpr double kHighestHz = 1000;
  return {static_cast<int>(kLowestHz / bins.bin_hz) / kBlockBins * kBlockBins,
          round_up(static_cast<int>(kHighestHz / bins.bin_hz) + 1, kBlockBins)};
}

}  // namespace

Demixing Monitor::select(const Analysis& analysis, const Demixing& completed, int rate) {
  const double step = analysis.bins.bin_hz * completed.frame_size() / rate;
  const int count = telling_bins(analysis.bins).end;
  Demixing selected;
  selected.unmixing = select_bins(completed.unmixing, step, count);
  selected.steering = select_bins(completed.steering, step, count);
  return selected;
}

Monitor::Monitor(const Analysis& analysis, Demixing demixing, bool may_grow, int recent_moves)
    : stft_(analysis.spectrum.stft()),
      delays_(analysis.delays),
      range_(telling_bins(analysis.bins)),
      demixing_(std::move(demixing)),
      usual_unexplained_(unexplained_power(analysis.bins.mixture, demixing_, range_)),
      frames_learned_(analysis.bins.mixture.rows()),
      may_grow_(may_grow),
      usual_leak_((analysis.sways ? kLeakOfSway : kLeakOfRoom) * (1 + recent_moves)),
      recent_(range_.end, Misfit::kFrames, demixing_.microphones()) {
  // Carry on from the analysis, but for its last frame, which is half empty.
  const int known = Misfit::kFrames - 1;
  const int first = frames_learned_ - 1 - known;
  for (int bin = 0; bin < recent_.bins(); bin += kBlockBins) {
    std::copy_n(analysis.bins.mixture.at(bin, first),
                known * recent_.columns() * Spectrogram::kStep, recent_.at(bin, 1));
  }
}

void Monitor::watch(AudioView audio, std::int64_t added, bool idle) {
  for (unseen_ += added; unseen_ >= stft_.hop() && !moved_at_;) {
    unseen_ -= stft_.hop();
    // The window's last hop weighs little: not waiting for it shows a change that much sooner.
    const std::int64_t start = audio.samples - unseen_ + stft_.hop() - stft_.frame_size();
    add_frame(audio, start);
    if (idle) {
      leaked_ = 0;
    } else {
      judge(start);
    }
  }
}

bool Monitor::has_heard_more() const { return std::ranges::max(energies_) > 0.5F; }

// `middle` is the offset of the middle of the recent frames.
void Monitor::judge(std::int64_t middle) {
  constexpr float kSurprise = 0.12F;
  constexpr float kLeakedByMove = 0.03F;
  const Misfit misfit = measure_misfit(recent_, demixing_, usual_unexplained_, range_);
  for (int k = 0; k < demixing_.sources(); ++k) energies_[k] += misfit.powers[k] / frames_learned_;
  has_newcomer_ = has_newcomer_ || (may_grow_ && misfit.surprise > kSurprise);

  if (leaked_ == 0) leaking_from_ = std::max<std::int64_t>(middle - stft_.frame_size() / 2, 0);
  leaked_ = std::max(leaked_ + misfit.leak - usual_leak_, 0.F);
  if (leaked_ > kLeakedByMove) moved_at_ = leaking_from_;
}

void Monitor::add_frame(AudioView audio, std::int64_t start) {
  const Spectrogram frame =
      stft_.observe(audio, std::array{start}, recent_.bins(), Workers(1), delays_);
  const int frame_floats = recent_.columns() * Spectrogram::kStep;
  for (int bin = 0; bin < recent_.bins(); bin += kBlockBins) {
    float* newest =
        std::copy_n(recent_.at(bin, 1), (Misfit::kFrames - 1) * frame_floats, recent_.at(bin));
    std::copy_n(frame.at(bin), frame_floats, newest);
  }
}

}  // namespace bsssep
