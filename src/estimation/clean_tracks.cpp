// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/clean_tracks.h"

#include <cmath>

namespace bsssep {
namespace {

constexpr int kSpacing = 4;  // bins whose errors are independent

// How source k reaches `microphone`, against how it reaches all of them: a_m conj(a_n) / |a|^2.
std::complex<double> relative_path(const Demixing& demixing, int bin, int k, int m, int n) {
  double power = 1e-30;
  for (int i = 0; i < demixing.microphones(); ++i)
    power += std::norm(demixing.steering.get(bin, k, i));
  return std::complex<double>(demixing.steering.get(bin, k, m) *
                              std::conj(demixing.steering.get(bin, k, n))) /
         power;
}

}  // namespace

bool is_clean_track(const Demixing& demixing, int source, int microphone) {
  constexpr double kChancePower = 0.03;  // of the source's own
  constexpr double kNegligiblePower = 1e-4;
  // Short frames have few bins to average chance over.
  const double chance_coherence = 0.1 + 8 / std::sqrt(demixing.bins());
  double own = 0;
  double others = 0;
  double coherent = 0;
  double total = 1e-30;
  for (int bin = 0; bin + kSpacing < demixing.bins() / 2; bin += kSpacing) {
    for (int k = 0; k < demixing.sources(); ++k)
      (k == source ? own : others) += std::norm(demixing.steering.get(bin, k, microphone));
  }
  if (others > kChancePower * own) return false;
  if (others < kNegligiblePower * own) return true;
  for (int bin = 0; bin + kSpacing < demixing.bins() / 2; bin += kSpacing) {
    for (int k = 0; k < demixing.sources(); ++k) {
      for (int n = 0; n < demixing.microphones() && k != source; ++n) {
        if (n == microphone) continue;
        const double weight = std::abs(demixing.steering.get(bin, k, n));
        const std::complex<double> product =
            relative_path(demixing, bin, k, microphone, n) *
            std::conj(relative_path(demixing, bin + kSpacing, k, microphone, n));
        coherent += weight * product.real();
        total += weight * std::abs(product);
      }
    }
  }
  return coherent < chance_coherence * total;
}

}  // namespace bsssep
