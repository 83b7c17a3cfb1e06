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
      : frames(padded_frames(mixture), components),
        whitening(components, mixture.columns()),
        colouring(mixture.columns(), components),
        noise(1, components),
        powers(1, mixture.columns()) {}

  Matrix frames;      // z(t) = whitening x(t)
  Matrix whitening;   // components x microphones
  Matrix colouring;   // its pseudo-inverse
  RealMatrix noise;   // each component's share of imagined microphone noise, which `frames` lacks
  RealMatrix powers;  // of each microphone
};

class Whitener {
 public:
  Whitener(const Spectrogram& mixture, int components)
      : basis_(mixture.columns() > components + 2 ? components + 1 : mixture.columns(),
               mixture.columns()),
        scratch_(basis_),
        rotated_(padded_frames(mixture), basis_.rows()),
        mean_(rotated_.rows(), 1),
        covariance_(mixture.columns(), mixture.columns()),
        reduced_(basis_.rows(), basis_.rows()) {
    for (int t = 0; t < mixture.rows(); ++t) mean_[t][0] = all(1.F / mixture.rows());
  }

  // `frames` are those of the bins from `bin` on, which it also fills in `result`.
  void whiten(int bin, const Matrix& frames, Whitened& whitened, Covariance& result) {
    // White noise this far below the bin's power is imagined on every microphone. It keeps dead and
    // doubled channels harmless.
    constexpr float kNoisePower = 1e-10F;
    // Rounding hides eigenvalues below about 1e-7 of the power, which close microphones do have at
    // low frequencies. A second look, along the first look's axes, finds them.
    constexpr float kWellResolved = 1e-5F;
    const int microphones = frames.columns();
    const int count = whitened.whitening.rows();
    weighted_covariances(frames, mean_, &covariance_);
    Real power = all(kTiny);
    for (int m = 0; m < microphones; ++m) power += whitened.powers[0][m] = covariance_[m][m].re;
    scale(reciprocal(power), covariance_);
    reduce_to_strongest(covariance_, scratch_, basis_, reduced_);
    diagonalise(reduced_, basis_);
    if (!hn::AllFalse(kTag, reduced_[count - 1][count - 1].re < all(kWellResolved))) {
      transform_frames(basis_, frames, rotated_);
      weighted_covariances(rotated_, mean_, &reduced_);
      scale(reciprocal(power), reduced_);
      diagonalise(reduced_, basis_);
    }

    Real rest = all(1);
    for (int i = 0; i < count; ++i) {
      const Real share = hn::Max(reduced_[i][i].re, all(0)) + all(kNoisePower);
      const Real deviation = hn::Sqrt(share * power);
      const Real gain = reciprocal(deviation);
      rest -= share;
      whitened.noise[0][i] = all(kNoisePower) / share;
      for (int m = 0; m < microphones; ++m) {
        whitened.whitening[i][m] = basis_[i][m] * gain;
        whitened.colouring[m][i] = conj(basis_[i][m]) * deviation;
        store(whitened.colouring[m][i], result.components.at(bin, i, m));
      }
    }
    store(hn::Max(rest, all(0)) * power / all(std::max(microphones - count, 1)),
          result.noise.at(bin));
    transform_frames(whitened.whitening, frames, whitened.frames);
  }

 private:
  Matrix basis_;  // of many microphones, only the strongest directions
  Matrix scratch_;
  Matrix rotated_;
  RealMatrix mean_;  // weights that average over the frames
  Matrix covariance_;
  Matrix reduced_;  // the same along the rows of basis_
};

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
