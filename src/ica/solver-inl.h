// SPDX-License-Identifier: LGPL-2.1-or-later
// Compiled once per Highway target.
#if defined(BSSSEP_ICA_SOLVER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_ICA_SOLVER_INL_H_
#undef BSSSEP_ICA_SOLVER_INL_H_
#else
#define BSSSEP_ICA_SOLVER_INL_H_
#endif

#include "ica/ica.h"
#include "ica/updates-inl.h"
#include "ica/whitened-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// One vector of bins, which stays in cache through all its passes.
struct Group {
  Group(const Spectrogram& mixture, const IcaOptions& options)
      : whitened(mixture, options.components), w(options.sources, options.components) {}

  Whitened whitened;
  Matrix w;  // y = w z
};

// What separate_bins() and refine_bins() share. They differ in how they weigh the frames.
class Solver {
 public:
  Solver(const Spectrogram& mixture, const IcaOptions& options, Demixing& result)
      : options_(options),
        result_(result),
        frames_(mixture.rows()),
        whitener_(mixture, options.components),
        weights_(padded_frames(mixture), options.sources),
        covariances_(options.sources, Matrix(options.components, options.components)),
        before_(options.sources, options.components),
        rows_(options.sources, mixture.columns()),
        dual_(options.sources, options.components),
        projection_(options.sources, options.components),
        gradient_(options.sources, options.components) {}

  // From the principal components of `frames`, the mixture's from `bin` on.
  void start(int bin, const Matrix& frames, Group& group) {
    whitener_.whiten(bin, frames, group.whitened, result_.covariance);
    set_identity(group.w);
  }

  // frames x sources, for the next update().
  RealMatrix& weights() { return weights_; }

  // Returns how much the outputs changed: the power of the difference, of unit-power outputs.
  // A second sweep over the sources costs far less than new covariances, and gains as much.
  float update(Group& group, int sweeps = 2) {
    weighted_covariances(group.whitened.frames, weights_, covariances_.data());
    for (int k = 0; k < options_.sources; ++k) {
      Real even = all(0);
      Real odd = all(0);
      for (int t = 1; t < frames_; t += 2) {
        even += weights_[t - 1][k];
        odd += weights_[t][k];
      }
      const Real total = even + odd + weights_[0][k];
      for (int i = 0; i < options_.components; ++i) {
        covariances_[k][i][i].re += total * group.whitened.noise[0][i];
      }
    }
    before_ = group.w;
    if (options_.rule == IcaRule::kAuxiliary) {
      projection_.update(covariances_, group.w, sweeps);
    } else {
      gradient_.update(covariances_, group.w);
    }
    Real change = all(0);
    for (int k = 0; k < options_.sources; ++k) {
      for (int i = 0; i < options_.components; ++i) change += norm(group.w[k][i] - before_[k][i]);
    }
    return sum_of_lanes(change) / (kLanes * options_.sources);
  }

  void finish(int bin, Group& group) {
    normalise_rows(group.w);
    multiply(group.w, group.whitened.whitening, rows_);
    store(rows_, bin, result_.unmixing);
    dual_.compute(group.w);
    for (int k = 0; k < rows_.rows(); ++k) {
      for (int m = 0; m < rows_.columns(); ++m) {
        rows_[k][m] = dot_conj(group.whitened.colouring[m], dual_[k], options_.components);
      }
    }
    store(rows_, bin, result_.steering);
  }

 private:
  const IcaOptions& options_;
  Demixing& result_;
  int frames_;
  Whitener whitener_;
  RealMatrix weights_;
  std::vector<Matrix> covariances_;
  Matrix before_;
  Matrix rows_;
  Dual dual_;
  IterativeProjection projection_;
  NaturalGradient gradient_;
};

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
