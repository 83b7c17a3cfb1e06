// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/signature.h"

#include "core/eigen_maps.h"
#include "core/phase.h"

namespace bsssep {
namespace {

constexpr double kSpacingHz = 15.625;  // a whole number of bins in most frames at 16 and 48 kHz
constexpr int kFrequencies = 384;      // up to 6 kHz
constexpr int kLowest = 10;            // below 150 Hz there is mostly noise

}  // namespace

Signature::Signature(const Demixing& demixing, int source, double bin_hz)
    : steering_(Eigen::ArrayXXcf::Zero(demixing.microphones(), kFrequencies)),
      unmixing_(steering_),
      emphasis_(Eigen::ArrayXf::Zero(kFrequencies)),
      levels_(Eigen::ArrayXf::Zero(demixing.microphones())) {
  for (int m = 0; m < demixing.microphones(); ++m) {
    for (int bin = static_cast<int>(kLowest * kSpacingHz / 2 / bin_hz); bin < demixing.bins();
         ++bin) {
      levels_[m] += std::norm(demixing.steering.get(bin, source, m));
    }
  }
  for (int i = kLowest; i < kFrequencies; ++i) {
    const auto bin = static_cast<int>(std::lround(i * kSpacingHz / bin_hz));
    if (bin >= demixing.bins()) break;
    for (int m = 0; m < demixing.microphones(); ++m) {
      steering_(m, i) = demixing.steering.get(bin, source, m);
      unmixing_(m, i) = demixing.unmixing.get(bin, source, m);
    }
    emphasis_[i] = std::sqrt(steering_.col(i).abs2().sum()) + 1e-20F;
    steering_.col(i) *= 1 / emphasis_[i];
    unmixing_.col(i) *= emphasis_[i];
  }
  emphasis_ /= emphasis_.sum() + 1e-20F;
}

void Signature::delay(const Eigen::ArrayXd& seconds) {
  if ((seconds == 0).all()) return;
  for (int i = kLowest; i < kFrequencies; ++i) {
    for (int m = 0; m < seconds.size(); ++m) {
      const std::complex<float> turn = delay_by(kSpacingHz * i * seconds[m]);
      steering_(m, i) *= turn;
      unmixing_(m, i) *= std::conj(turn);
    }
  }
}

Eigen::ArrayXf Signature::response_to(const Signature& other) const {
  return (unmixing_ * other.steering_).colwise().sum().abs2();
}

Eigen::ArrayXf Signature::closeness(const Signature& other) const {
  return (steering_ * other.steering_.conjugate()).colwise().sum().abs2();
}

Eigen::ArrayXf Signature::delays(Fft& fft) const {
  // Against the loudest microphone: the first may be dead.
  int loudest = 0;
  levels_.maxCoeff(&loudest);
  Eigen::ArrayXf delays = Eigen::ArrayXf::Zero(steering_.rows());
  ComplexBins phases(fft.bins(), 1, 1);
  phases.set_zero();
  for (int m = 0; m < steering_.rows(); ++m) {
    if (m == loudest) continue;
    for (int i = kLowest; i < kFrequencies; ++i) {
      phases.set(i, 0, 0, phase_of(steering_(m, i) * std::conj(steering_(loudest, i))));
    }
    fft.inverse(phases, 0, 0);
    // By magnitude, as a microphone may be wired in reverse.
    const Eigen::ArrayXf match = as_array(std::span(fft.samples(), kFftSize)).abs();
    int peak = 0;
    match.maxCoeff(&peak);
    const float before = match[(peak + kFftSize - 1) % kFftSize];
    const float after = match[(peak + 1) % kFftSize];
    const float between = (after - before) / (2 * (2 * match[peak] - before - after) + 1e-20F);
    delays[m] =
        ((peak + kFftSize / 2) % kFftSize - kFftSize * 0.5 + between) / (kFftSize * kSpacingHz);
  }
  return delays - delays[0];
}

}  // namespace bsssep
