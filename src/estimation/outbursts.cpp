// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/outbursts.h"

#include <Eigen/Core>
#include <algorithm>

namespace bsssep {
namespace {

// The power in each frame of one block's inner bins, under the Hann window.
Eigen::ArrayXf block_powers(const Spectrogram& mixture, int block, Window window) {
  constexpr int kInner = kBlockBins - 2;
  const int parts = 2 * mixture.columns();
  const auto bins = Eigen::Array<float, kBlockBins, Eigen::Dynamic>::Map(
      mixture.at(block * kBlockBins), kBlockBins, parts * mixture.rows());
  const float side = window == Window::kHann ? 0 : kHannOfNeighbour / kHannOfBin;
  const Eigen::ArrayXf powers =
      (bins.middleRows<kInner>(1) + side * (bins.topRows<kInner>() + bins.bottomRows<kInner>()))
          .square()
          .colwise()
          .sum();
  return Eigen::ArrayXXf::Map(powers.data(), parts, mixture.rows()).colwise().sum();
}

}  // namespace

void temper_outbursts(double bin_hz, Window window, bool unwanted, Spectrogram& mixture) {
  constexpr double kHighestHz = 4000;
  constexpr int kBlocksLookedAt = 32;
  constexpr float kOutburst = 3;
  const int frame_floats = mixture.columns() * Spectrogram::kStep;
  const auto frames_at = [&](int block) {
    return Eigen::ArrayXXf::Map(mixture.at(block * kBlockBins), frame_floats, mixture.rows());
  };

  // Every band has an equal say, or the lowest would decide alone.
  const int blocks =
      std::min(mixture.blocks(), static_cast<int>(kHighestHz / bin_hz) / kBlockBins + 1);
  Eigen::ArrayXf loudness = Eigen::ArrayXf::Zero(mixture.rows());
  for (int block = 0; block < blocks; block += divide_up(blocks, kBlocksLookedAt)) {
    const Eigen::ArrayXf power = block_powers(mixture, block, window);
    loudness += power / (power.sum() + 1e-30F);
  }
  Eigen::ArrayXf sorted = loudness;
  std::sort(sorted.begin(), sorted.end());
  const float loud = sorted[sorted.size() * 7 / 8];
  // Where the other frames are all alike they are noise, and these may be all the speech there is.
  const bool expendable = unwanted && loud > kOutburst * sorted[sorted.size() / 8];

  const int frames = mixture.rows();
  for (int t = 0; t < frames; ++t) {
    // ICA weighs frames by their inverse power, so even the faint edge of an outburst steers it.
    const int first = std::max(t - 1, 0);
    const float nearby = loudness.segment(first, std::min(t + 2, frames) - first).maxCoeff();
    if (nearby <= kOutburst * loud) continue;
    const int stand_in = expendable ? (t + frames / 2) % frames : t;
    const float gain = std::clamp(kOutburst * loud / loudness[stand_in], 0.1F, 1.F);
    for (int block = 0; block < mixture.blocks(); ++block)
      frames_at(block).col(t) = gain * frames_at(block).col(stand_in);
  }
}

}  // namespace bsssep
