// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/channel_delays.h"

#include <Eigen/Core>
#include <algorithm>
#include <numbers>

#include "stft/stft.h"

namespace bsssep {
namespace {

using Block = Eigen::Array<float, kBlockBins, 1>;

// The cross-spectrum of two channels with its magnitude removed (Knapp and Carter 1976).
void cross_phases(const Spectrogram& mixture, int channel, int other, ComplexBins& phases) {
  for (int bin = 0; bin < mixture.bins(); bin += kBlockBins) {
    Block re = Block::Zero();
    Block im = Block::Zero();
    for (int t = 0; t < mixture.rows(); ++t) {
      const float* a = mixture.at(bin, t, channel);
      const float* b = mixture.at(bin, t, other);
      re += Block::Map(a) * Block::Map(b) + Block::Map(a + kBlockBins) * Block::Map(b + kBlockBins);
      im += Block::Map(a + kBlockBins) * Block::Map(b) - Block::Map(a) * Block::Map(b + kBlockBins);
    }
    const Block size = re.abs() + im.abs() + 1e-30F;
    Block::Map(phases.at(bin)) = re / size;
    Block::Map(phases.at(bin) + kBlockBins) = im / size;
  }
}

// The lag of a clear peak of the circular `correlation` beyond `near`, or 0.
int far_peak(const Eigen::ArrayXf& correlation, int near) {
  constexpr float kOverNear = 2;
  constexpr float kOverChance = 8;
  const int size = static_cast<int>(correlation.size());
  int peak = 0;
  const float height = correlation.maxCoeff(&peak);
  const float near_height =
      std::max(correlation.head(near).maxCoeff(), correlation.tail(near).maxCoeff());
  if (height <= kOverNear * near_height ||
      height <= kOverChance * std::sqrt(correlation.square().mean()))
    return 0;
  return peak < size / 2 ? peak : peak - size;
}

}  // namespace

std::vector<int> find_channel_delays(AudioView audio, int rate, const Workers& workers) {
  constexpr double kHighestHz = 2000;
  constexpr double kNearSeconds = 0.02;  // a table's microphones are closer than this
  constexpr int kMostFrames = 12;
  const int near = static_cast<int>(kNearSeconds * rate);
  const int frame_size = fast_fft_size(rate);
  if (audio.samples < 2 * frame_size) return {};
  const Stft stft(frame_size);
  const std::int64_t hop = std::max<std::int64_t>(frame_size / 2, audio.samples / kMostFrames);
  std::vector<std::int64_t> starts;
  for (std::int64_t start = 0; start + frame_size <= audio.samples; start += hop)
    starts.push_back(start);
  const Spectrogram mixture =
      stft.analyse(audio, starts, static_cast<int>(kHighestHz * frame_size / rate), workers);
  Fft fft = stft.fft();
  ComplexBins phases(fft.bins(), 1, 1);
  phases.set_zero();
  std::vector<int> lags(mixture.columns());
  for (int m = 1; m < mixture.columns(); ++m) {
    cross_phases(mixture, m, 0, phases);
    fft.inverse(phases, 0, 0);
    lags[m] = far_peak(Eigen::ArrayXf::Map(fft.samples(), fft.size()).abs(), near);
  }
  const auto [earliest, latest] = std::ranges::minmax(lags);
  if (earliest == latest) return {};
  for (int& lag : lags) lag = latest - lag;
  return lags;
}

void include_delays(std::span<const int> delays, Demixing& demixing) {
  const double radians = -std::numbers::pi / (demixing.bins() - 1);
  for (int bin = 0; bin < demixing.bins(); ++bin) {
    for (int m = 0; m < std::ssize(delays); ++m) {
      const std::complex<float> turn(std::polar(1.0, radians * bin * delays[m]));
      const auto scale = [&](ComplexBins& matrices, int row, int column,
                             std::complex<float> factor) {
        matrices.set(bin, row, column, matrices.get(bin, row, column) * factor);
      };
      for (int k = 0; k < demixing.sources(); ++k) {
        scale(demixing.unmixing, k, m, turn);
        scale(demixing.steering, k, m, std::conj(turn));
      }
      for (int n = 0; n < demixing.microphones(); ++n) {
        scale(demixing.covariance, m, n, std::conj(turn));
        scale(demixing.covariance, n, m, turn);
      }
    }
  }
}

}  // namespace bsssep
