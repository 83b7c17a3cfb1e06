// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/channel_delays.h"

#include <Eigen/Core>
#include <algorithm>

#include "core/bin_block.h"
#include "core/phase.h"

namespace bsssep {
namespace {

// The phase transform of two channels' cross-spectrum, below `bins`.
void cross_phases(const Spectrogram& mixture, int bins, int channel, int other,
                  ComplexBins& phases) {
  for (int bin = 0; bin < bins; bin += kBlockBins) {
    BinBlock sum;
    for (int t = 0; t < mixture.rows(); ++t) sum += cross_power(mixture, bin, t, channel, other);
    sum.phase().store(phases.at(bin));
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

std::vector<int> find_channel_delays(const Glimpses& glimpses) {
  constexpr double kHighestHz = 2000;
  constexpr double kNearSeconds = 0.001;  // one array's microphones are closer than this
  if (glimpses.starts.empty()) return {};
  const Spectrogram& mixture = glimpses.mixture;
  Fft fft = glimpses.stft.fft();
  const int near = static_cast<int>(kNearSeconds * glimpses.bin_hz * fft.size());
  ComplexBins phases(fft.bins(), 1, 1);
  phases.set_zero();
  std::vector<int> lags(mixture.columns());
  for (int m = 1; m < mixture.columns(); ++m) {
    cross_phases(mixture, static_cast<int>(kHighestHz / glimpses.bin_hz), m, 0, phases);
    fft.inverse(phases, 0, 0);
    lags[m] = far_peak(Eigen::ArrayXf::Map(fft.samples(), fft.size()).abs(), near);
  }
  const auto [earliest, latest] = std::ranges::minmax(lags);
  if (earliest == latest) return {};
  for (int& lag : lags) lag = latest - lag;
  return lags;
}

void include_delays(std::span<const int> delays, Demixing& demixing) {
  const double frame_size = demixing.frame_size();
  for (int bin = 0; bin < demixing.bins(); ++bin) {
    for (int m = 0; m < std::ssize(delays); ++m) {
      const std::complex<float> turn = delay_by(bin / frame_size * delays[m]);
      const auto scale = [&](ComplexBins& matrices, int row, int column,
                             std::complex<float> factor) {
        matrices.set(bin, row, column, matrices.get(bin, row, column) * factor);
      };
      for (int k = 0; k < demixing.sources(); ++k) {
        scale(demixing.unmixing, k, m, turn);
        scale(demixing.steering, k, m, std::conj(turn));
      }
      for (int i = 0; i < demixing.covariance.components.rows(); ++i)
        scale(demixing.covariance.components, i, m, std::conj(turn));
    }
  }
}

}  // namespace bsssep
