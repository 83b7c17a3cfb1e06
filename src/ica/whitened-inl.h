// SPDX-License-Identifier: LGPL-2.1-or-later
// Compiled once per Highway target.
#if defined(BSSSEP_ICA_WHITENED_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_ICA_WHITENED_INL_H_
#undef BSSSEP_ICA_WHITENED_INL_H_
#else
#define BSSSEP_ICA_WHITENED_INL_H_
#endif

#include "core/frames-inl.h"
#include "core/hermitian_eigen-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// The strongest principal components of kLanes bins, each with unit power.
struct Whitened {
  Whitened(const Spectrogram& mixture, int components)
      : frames(round_up(mixture.rows(), kFrameStep), components),
        whitening(components, mixture.columns()),
        colouring(mixture.columns(), components),
        noise(1, components) {}

  Matrix frames;     // z(t) = whitening x(t)
  Matrix whitening;  // components x microphones
  Matrix colouring;  // its pseudo-inverse
  RealMatrix noise;  // each component's share of imagined microphone noise, which `frames` lacks
};

class Whitener {
 public:
  explicit Whitener(const Spectrogram& mixture)
      : mixture_(mixture),
        frames_(round_up(mixture.rows(), kFrameStep), mixture.columns()),
        rotated_(frames_),
        mean_(frames_.rows(), 1),
        covariance_(mixture.columns(), mixture.columns()),
        basis_(mixture.columns(), mixture.columns()) {
    for (int t = 0; t < mixture.rows(); ++t) mean_[t][0] = all(1.F / mixture.rows());
  }

  // Also stores the bins' mean of x x^H in `covariances`.
  void whiten(int bin, Whitened& whitened, ComplexBins& covariances) {
    // White noise this far below the bin's power is imagined on every microphone. It keeps dead and
    // doubled channels harmless.
    constexpr float kNoisePower = 1e-10F;
    // Rounding hides eigenvalues below about 1e-7 of the power, which close microphones do have at
    // low frequencies. A second look, along the first look's axes, finds them.
    constexpr float kWellResolved = 1e-5F;
    const int microphones = mixture_.columns();
    const int last = whitened.whitening.rows() - 1;
    load(mixture_, bin, frames_);
    weighted_covariances(frames_, mean_, &covariance_);
    store(covariance_, bin, covariances);

    Real power = all(kTiny);
    for (int m = 0; m < microphones; ++m) power += covariance_[m][m].re;
    set_identity(basis_);
    diagonalise_relative_to(power);
    if (!hn::AllFalse(kTag, covariance_[last][last].re < all(kWellResolved))) {
      transform_frames(basis_, frames_, rotated_);
      weighted_covariances(rotated_, mean_, &covariance_);
      diagonalise_relative_to(power);
    }

    for (int i = 0; i < whitened.whitening.rows(); ++i) {
      const Real share = hn::Max(covariance_[i][i].re, all(0)) + all(kNoisePower);
      const Real deviation = hn::Sqrt(share * power);
      const Real gain = reciprocal(deviation);
      whitened.noise[0][i] = all(kNoisePower) / share;
      for (int m = 0; m < microphones; ++m) {
        whitened.whitening[i][m] = basis_[i][m] * gain;
        whitened.colouring[m][i] = conj(basis_[i][m]) * deviation;
      }
    }
    transform_frames(whitened.whitening, frames_, whitened.frames);
  }

 private:
  void diagonalise_relative_to(Real power) {
    const Real scale = reciprocal(power);
    for (int m = 0; m < covariance_.rows(); ++m) {
      for (int n = 0; n < covariance_.rows(); ++n) covariance_[m][n] = covariance_[m][n] * scale;
    }
    diagonalise(covariance_, basis_);
  }

  const Spectrogram& mixture_;
  Matrix frames_;
  Matrix rotated_;
  RealMatrix mean_;  // weights that average over the frames
  Matrix covariance_;
  Matrix basis_;
};

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
