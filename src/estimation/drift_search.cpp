// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/drift_search.h"

#include <algorithm>
#include <cmath>

#include "core/bin_block.h"

namespace bsssep {
namespace {

// The phases between two channels, in a few bands of each glimpse.
class PhaseTrack {
 public:
  PhaseTrack(const Glimpses& glimpses, std::span<const double> seconds, int channel, int other) {
    constexpr double kLowestHz = 300;
    constexpr int kBands = 24;
    constexpr double kLongestSeconds = 60;  // The search takes steps in proportion.
    const auto first = std::ranges::lower_bound(seconds, seconds.back() - kLongestSeconds);
    for (auto time = first; time != seconds.end(); ++time) times_.push_back(*time - *first);
    const int lowest = static_cast<int>(kLowestHz / glimpses.bin_hz) / kBlockBins;
    for (int band = 0; band < kBands; ++band) {
      const int bin = kBlockBins * (lowest + band * (glimpses.mixture.blocks() - lowest) / kBands);
      frequencies_.push_back(angular_frequencies(bin, glimpses.bin_hz));
      for (int t = static_cast<int>(first - seconds.begin()); t < std::ssize(seconds); ++t)
        phases_.push_back(cross_power(glimpses.mixture, bin, t, channel, other).phase());
    }
  }

  [[nodiscard]] int frames() const { return static_cast<int>(times_.size()); }
  [[nodiscard]] double seconds() const { return times_.back(); }

  // For each pair of glimpses, the square of the mean cosine between their phases with `drift`
  // taken out: 0.001 by chance, and 0.05 to 0.5 for talkers in a room.
  [[nodiscard]] Eigen::ArrayXf likeness(double drift) const {
    Eigen::MatrixXf turned(frequencies_.size() * ComplexBins::kStep, frames());
    auto phase = phases_.begin();
    for (int band = 0; band < std::ssize(frequencies_); ++band) {
      for (int t = 0; t < frames(); ++t) {
        const BinBlock::Part angle = frequencies_[band] * static_cast<float>(-drift * times_[t]);
        (*phase++ * BinBlock{angle.cos(), angle.sin()})
            .store(&turned(band * ComplexBins::kStep, t));
      }
    }
    Eigen::ArrayXf pairs(frames() * (frames() - 1) / 2);
    for (int t = 0, pair = 0; t < frames(); ++t) {
      for (int u = 0; u < t; ++u) pairs[pair++] = turned.col(t).dot(turned.col(u));
    }
    return (pairs.max(0) / (frequencies_.size() * kBlockBins)).square();
  }

 private:
  std::vector<double> times_;
  std::vector<BinBlock::Part> frequencies_;  // of each band
  std::vector<BinBlock> phases_;             // bands x times
};

}  // namespace

std::optional<double> search_drift(const Glimpses& glimpses, std::span<const double> seconds,
                                   int channel, int other, double known) {
  constexpr double kMostDrift = 250e-6;
  // Seconds of delay over the whole track. Heads that sway account for a good hundred microseconds.
  constexpr double kLeastSlip = 110e-6;
  constexpr double kSlipStep = 30e-6;
  constexpr float kCommonSound = 0.01F;
  constexpr float kClearlyBetter = 1.2F;
  constexpr float kFarBetter = 2;
  constexpr float kMostLoss = 0.05F;  // of the gain
  const PhaseTrack track(glimpses, seconds, channel, other);
  if (track.frames() < 4) return std::nullopt;
  const auto mean_likeness = [&](double drift) { return track.likeness(drift).mean(); };
  const double least = kLeastSlip / track.seconds();
  Eigen::ArrayXf as_known = track.likeness(known);
  if (known != 0 && as_known.mean() < mean_likeness(0)) {
    known = 0;
    as_known = track.likeness(0);
  }
  if (as_known.mean() > std::max({4 * kCommonSound, mean_likeness(known - 1.5 * least),
                                  mean_likeness(known + 1.5 * least)}))
    return known;

  double best = 0;
  Eigen::ArrayXf as_best = Eigen::ArrayXf::Zero(as_known.size());
  const double step = kSlipStep / track.seconds();
  for (int i = -static_cast<int>(kMostDrift / step); i * step <= kMostDrift; ++i) {
    const Eigen::ArrayXf likeness = track.likeness(i * step);
    if (likeness.sum() <= as_best.sum()) continue;
    as_best = likeness;
    best = i * step;
  }
  if (as_best.mean() < kCommonSound) return std::nullopt;
  // A true drift makes all pairs more alike. A false one, which matches the direct paths of two
  // talkers who take turns, makes the pairs within each turn less so.
  const Eigen::ArrayXf gains = as_best - as_known;
  const bool better = as_best.sum() > kFarBetter * as_known.sum() ||
                      (as_best.sum() > kClearlyBetter * as_known.sum() &&
                       -gains.min(0).sum() < kMostLoss * gains.max(0).sum());
  return better && std::abs(best - known) >= least ? best : known;
}

}  // namespace bsssep
