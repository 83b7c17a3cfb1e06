// SPDX-License-Identifier: LGPL-2.1-or-later
// The rules that improve W in y = W z, given each source's weighted covariance V_k of the whitened
// z. Compiled once per Highway target.
#if defined(BSSSEP_ICA_UPDATES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_ICA_UPDATES_INL_H_
#undef BSSSEP_ICA_UPDATES_INL_H_
#else
#define BSSSEP_ICA_UPDATES_INL_H_
#endif

#include <vector>

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// The dual of W: conjugate columns of its pseudo-inverse, as rows. Row k is orthogonal to the other
// rows of W and has an inner product of 1 with its own. It is how source k appears in z.
class Dual {
 public:
  Dual(int sources, int components)
      : rows_(sources, components), gram_(sources, sources), unit_(1, sources) {}

  HWY_INLINE const Complex* operator[](int k) const { return rows_[k]; }

  void compute(const Matrix& w) {
    for (int i = 0; i < w.rows(); ++i) {
      for (int j = 0; j <= i; ++j) gram_[i][j] = dot_conj(w[i], w[j], w.columns());
    }
    cholesky(gram_);
    for (int k = 0; k < w.rows(); ++k) {
      for (int j = 0; j < w.rows(); ++j) unit_[0][j] = complex(all(j == k ? 1 : 0));
      solve_row(gram_, unit_[0]);
      multiply_row(unit_[0], w, rows_[k]);
    }
  }

 private:
  Matrix rows_;
  Matrix gram_;
  Matrix unit_;
};

// Auxiliary-function updates by iterative projection (Ono 2011): row k becomes a_k^H inverse(V_k).
// With more components than sources, the rest are a stationary background that is uncorrelated with
// the sources (Scheibler and Ono 2019), which makes a_k a column of the pseudo-inverse.
class IterativeProjection {
 public:
  IterativeProjection(int sources, int components)
      : gram_(sources, sources),
        factor_(sources, sources),
        row_(1, components),
        unit_(1, sources) {}

  // Overwrites `covariances`. Rows of `w` get unit length.
  void update(std::vector<Matrix>& covariances, Matrix& w, int sweeps) {
    const int sources = w.rows();
    const int size = w.columns();
    for (Matrix& covariance : covariances) cholesky(covariance);
    for (int i = 0; i < sources; ++i) {
      for (int j = 0; j <= i; ++j) gram_[i][j] = dot_conj(w[i], w[j], size);
    }
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (int k = 0; k < sources; ++k) {
        for (int i = 0; i < sources; ++i) {
          for (int j = 0; j <= i; ++j) factor_[i][j] = gram_[i][j];
          unit_[0][i] = complex(all(i == k ? 1 : 0));
        }
        cholesky(factor_);
        solve_row(factor_, unit_[0]);
        Complex* row = row_[0];
        multiply_row(unit_[0], w, row);
        solve_row(covariances[k], row);
        normalise(row, size, w[k]);
        for (int j = 0; j < sources; ++j) {
          if (j < k)
            gram_[k][j] = dot_conj(w[k], w[j], size);
          else
            gram_[j][k] = dot_conj(w[j], w[k], size);
        }
      }
    }
  }

 private:
  Matrix gram_;
  Matrix factor_;
  Matrix row_;
  Matrix unit_;
};

// W += eta (I - mean(phi(y) y^H)) W, the rule in Quan and Bae (2014). With phi(y_k) = weight_k y_k,
// row k of the mean is w_k V_k W^H.
class NaturalGradient {
 public:
  NaturalGradient(int sources, int components)
      : gradient_(sources, sources), step_(sources, components) {}

  void update(const std::vector<Matrix>& covariances, Matrix& w) {
    constexpr float kEta = 0.1F;
    for (int k = 0; k < w.rows(); ++k) {
      multiply_row(w[k], covariances[k], step_[k]);
      for (int j = 0; j < w.rows(); ++j) {
        gradient_[k][j] = complex(all(j == k ? 1 : 0)) - dot_conj(step_[k], w[j], w.columns());
      }
    }
    multiply(gradient_, w, step_);
    for (int k = 0; k < w.rows(); ++k) {
      for (int i = 0; i < w.columns(); ++i) w[k][i] = mul_add(step_[k][i], all(kEta), w[k][i]);
    }
  }

 private:
  Matrix gradient_;
  Matrix step_;
};

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
