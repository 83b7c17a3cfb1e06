// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/clocks.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/resampling.h"
#include "estimation/drift_fit.h"
#include "estimation/drift_search.h"

namespace bsssep {
namespace {

// The same number for microphones of the same drift, from 0 up.
Eigen::ArrayXi number_clocks(const Eigen::ArrayXd& drift) {
  Eigen::ArrayXi clocks(drift.size());
  for (int m = 0, count = 0; m < drift.size(); ++m) {
    const auto first = std::ranges::find(drift, drift[m]) - drift.begin();
    clocks[m] = first == m ? count++ : clocks[first];
  }
  return clocks;
}

double stream_seconds(const Memory& memory, std::int64_t offset, int rate) {
  return static_cast<double>(memory.position_of(std::min(offset, memory.audio().samples - 1))) /
         rate;
}

}  // namespace

Clocks::Clocks(int microphones, int rate, const Workers& workers)
    : rate_(rate),
      workers_(workers),
      drift_(Eigen::ArrayXd::Zero(microphones)),
      slip_(drift_),
      in_step_(microphones) {}

bool Clocks::can_learn_from(double seconds) const {
  constexpr double kAmpleSeconds = 10;
  return !differ() || seconds >= std::min(learned_seconds_ / 2, kAmpleSeconds);
}

bool Clocks::search(const Memory& memory, const Glimpses& glimpses, std::int64_t anchor) {
  const bool news = find_drift(memory, glimpses);
  slip_ += drift_ * static_cast<double>(anchor - std::exchange(anchor_, anchor));
  forget_audio();
  return news;
}

bool Clocks::find_drift(const Memory& memory, const Glimpses& glimpses) {
  // A recorder's channels are neighbours, but there may be a dead one between.
  constexpr int kNeighbours = 3;
  std::vector<double> seconds;
  for (const std::int64_t start : glimpses.starts)
    seconds.push_back(stream_seconds(memory, start + glimpses.stft.frame_size() / 2, rate_));
  if (seconds.empty() || !can_learn_from(seconds.back() - seconds.front())) return false;
  const Eigen::ArrayXd before = drift_;
  bool news = false;
  for (int m = 1; m < drift_.size(); ++m) {
    drift_[m] = drift_[m - 1] + (before[m] - before[m - 1]);
    for (int other = m - 1; other >= std::max(m - kNeighbours, 0); --other) {
      workers_.check_cancelled();
      const std::optional<double> found =
          search_drift(glimpses, seconds, m, other, before[m] - before[other]);
      if (!found) continue;
      news = news || *found != before[m] - before[other];
      drift_[m] = drift_[other] + *found;
      break;
    }
  }
  return news;
}

bool Clocks::refine(const Memory& memory, const Analysis& analysis) {
  // Seconds of delay over the whole memory.
  constexpr double kHarmlessSlip = 8e-6;
  constexpr double kSwaySlip = 60e-6;
  constexpr double kLargestStep = 200e-6;  // More comes from a recorder that has fallen silent.
  if (!differ()) return false;
  std::vector<double> seconds;
  for (std::int64_t t = 0; t < analysis.bins.mixture.rows(); ++t)
    seconds.push_back(stream_seconds(memory, t * analysis.hop(), rate_));
  const double span = seconds.back() - seconds.front();
  if (analysis.sources() < 2 || !can_learn_from(span)) return false;
  learned_seconds_ = span;
  const Eigen::ArrayXi clocks = number_clocks(drift_);
  const Eigen::ArrayXd before = drift_;
  const Eigen::ArrayXd steps =
      fit_drift(analysis.bins, analysis.survey.demixing, seconds, clocks)(clocks);
  drift_ += (steps.abs() * span < kLargestStep).select(steps, 0);
  for (int m = 1; m < drift_.size(); ++m) {
    const auto same = std::ranges::find_if(
        drift_, [&](double other) { return std::abs(other - drift_[m]) * span < kSwaySlip; });
    if (same != drift_.end()) drift_[m] = *same;
  }
  forget_audio();
  return (drift_ - before).abs().maxCoeff() * span > kHarmlessSlip;
}

AudioView Clocks::in_step(const Memory& memory) {
  const AudioView audio = memory.audio();
  if (!differ()) return audio;
  // The last block was made without the samples that have since followed it.
  const std::int64_t block_size = memory.block_size();
  const std::int64_t done = std::max<std::int64_t>(in_step_.samples() / block_size - 1, 0);
  in_step_.extend(audio.samples - in_step_.samples());
  for (std::int64_t first = done * block_size; first < audio.samples; first += block_size) {
    const AudioSpan block =
        in_step_.span().slice(first, std::min(block_size, audio.samples - first));
    const auto since = static_cast<double>(memory.position_of(first) - anchor_);
    for (int m = 0; m < audio.channels; ++m)
      resample(audio[m], static_cast<double>(first) - drift_[m] * since, 1 - drift_[m], block[m]);
  }
  return in_step_.view();
}

}  // namespace bsssep
