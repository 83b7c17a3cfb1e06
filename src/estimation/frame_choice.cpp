// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/frame_choice.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stft/fft.h"

namespace bsssep {

int longest_frame_size(int rate, std::int64_t latency) {
  // The longest pay only with all their look-ahead, and are slow to show a change.
  if (latency < 2 * std::int64_t{rate}) return fast_fft_size(rate);
  constexpr int kLargeFrame = 1 << 16;  // Larger ones cost much memory.
  return fast_fft_size(std::max(rate * 4 / 3, std::min(2 * rate, kLargeFrame)));
}

int choose_frame_size(int rate, double seconds, int sources, int microphones, float roughness) {
  constexpr double kShortestSeconds = 0.03;
  // Frame lengths that the audio should span: sources and spare microphones add unknowns.
  const double lengths = 7 + 3 * sources + std::clamp(microphones - sources, 0, 2) * 2;
  const double dryness = std::clamp(std::pow(kUsualRoughness / (roughness + 1e-6), 0.25), 0.9, 2.0);
  const double frame_seconds = std::max(seconds / (lengths * dryness), kShortestSeconds);
  // Beyond a second, frames span the pauses that tell talkers apart.
  return fast_fft_size(static_cast<int>(std::min(frame_seconds, 1.0) * rate));
}

int lengthen_frames(int surveyed, int rate, double seconds, int sources) {
  const int lengths = 8 + 3 * sources;  // that the audio has to span, for the next size to pay
  int size = surveyed;
  while (size < 2 * surveyed && lengths * size < seconds * rate) size = fast_fft_size(size + 1);
  return size;
}

int survey_step(int frame_size, int rate) {
  const double bin_hz = static_cast<double>(rate) / frame_size;
  return bin_hz < 2.5 ? 4 : bin_hz < 5 ? 2 : 1;
}

int thinning(int frame_size, int rate) {
  return survey_step(frame_size, rate) * (frame_size > rate * 9 / 8 ? 2 : 1);
}

float measure_roughness(const Demixing& demixing, double bin_hz) {
  constexpr double kLowestHz = 500;
  constexpr double kHighestHz = 2500;
  constexpr double kSpacingHz = 16;
  const int spacing = static_cast<int>(std::ceil(kSpacingHz / bin_hz));
  const int end = std::min(demixing.bins() - spacing, static_cast<int>(kHighestHz / bin_hz));
  std::vector<float> sines;  // squared, of the angle between steering vectors
  for (int bin = static_cast<int>(kLowestHz / bin_hz); bin < end; bin += spacing) {
    for (int k = 0; k < demixing.sources(); ++k) {
      std::complex<double> inner;
      double low_power = 0;
      double high_power = 0;
      for (int m = 0; m < demixing.microphones(); ++m) {
        const std::complex<double> low = demixing.steering.get(bin, k, m);
        const std::complex<double> high = demixing.steering.get(bin + spacing, k, m);
        inner += low * std::conj(high);
        low_power += std::norm(low);
        high_power += std::norm(high);
      }
      if (low_power * high_power > 0)
        sines.push_back(1 - std::norm(inner) / (low_power * high_power));
    }
  }
  if (sines.empty()) return kUsualRoughness;
  const auto median = sines.begin() + std::ssize(sines) / 2;
  std::ranges::nth_element(sines, median);
  return *median;
}

}  // namespace bsssep
