// SPDX-License-Identifier: LGPL-2.1-or-later
// Eigenvectors of Hermitian matrices, one bin per SIMD lane. Compiled once per Highway target.
#if defined(BSSSEP_CORE_HERMITIAN_EIGEN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_CORE_HERMITIAN_EIGEN_INL_H_
#undef BSSSEP_CORE_HERMITIAN_EIGEN_INL_H_
#else
#define BSSSEP_CORE_HERMITIAN_EIGEN_INL_H_
#endif

#include <random>

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// The unitary [c s; -conj(s) c] that diagonalises a Hermitian 2 x 2 matrix, larger eigenvalue
// first.
class JacobiRotation {
 public:
  HWY_INLINE JacobiRotation(Real top, Real bottom, Complex corner) {
    const Real half_gap = (top - bottom) * all(0.5F);
    // The offset keeps the phase defined, so that a diagonal matrix is still sorted.
    corner.re += hn::CopySign(all(1e-15F), corner.re);
    const Real size = hn::Sqrt(norm(corner));
    const Real radius = hn::Sqrt(hn::MulAdd(half_gap, half_gap, size * size));
    const Real tangent = size / (radius + hn::Abs(half_gap));
    const Real major = reciprocal(hn::Sqrt(hn::MulAdd(tangent, tangent, all(1))));
    const Real minor = major * tangent;
    const auto sorted = half_gap >= all(0);
    cosine_ = hn::IfThenElse(sorted, major, minor);
    sine_ = corner * (hn::IfThenElse(sorted, minor, major) / size);
    larger_ = hn::MulAdd(tangent, size, hn::Max(top, bottom));
    smaller_ = hn::NegMulAdd(tangent, size, hn::Min(top, bottom));
  }

  HWY_INLINE void rotate(Complex& upper, Complex& lower) const {
    const Complex rotated = mul_add(lower, sine_, upper * cosine_);
    lower = lower * cosine_ - mul_conj(upper, sine_);
    upper = rotated;
  }
  [[nodiscard]] HWY_INLINE Real larger() const { return larger_; }
  [[nodiscard]] HWY_INLINE Real smaller() const { return smaller_; }

 private:
  Real cosine_;
  Complex sine_;
  Real larger_;
  Real smaller_;
};

// Rotates `matrix`, of about unit trace, by cyclic Jacobi sweeps until its diagonal has the
// eigenvalues, largest first. `basis` turns with it: from the identity, to conjugate eigenvectors
// as rows.
inline void diagonalise(Matrix& matrix, Matrix& basis) {
  constexpr int kMostSweeps = 10;
  constexpr float kCoherenceLeft = 1e-4F;  // between components, squared
  constexpr float kRoundingNoise = 1e-22F;
  const int size = matrix.rows();
  bool rotated = true;
  for (int sweep = 0; rotated && sweep < kMostSweeps; ++sweep) {
    rotated = false;
    for (int p = 0; p < size; ++p) {
      for (int q = p + 1; q < size; ++q) {
        const Real top = matrix[p][p].re;
        const Real bottom = matrix[q][q].re;
        const Real limit =
            hn::MulAdd(hn::Abs(top * bottom), all(kCoherenceLeft), all(kRoundingNoise));
        if (hn::AllFalse(kTag, hn::Or(norm(matrix[p][q]) > limit, bottom > top))) continue;
        rotated = true;
        const JacobiRotation rotation(top, bottom, matrix[p][q]);
        for (int i = 0; i < basis.columns(); ++i) rotation.rotate(basis[p][i], basis[q][i]);
        for (int i = 0; i < size; ++i) {
          if (i == p || i == q) continue;
          rotation.rotate(matrix[p][i], matrix[q][i]);
          matrix[i][p] = conj(matrix[p][i]);
          matrix[i][q] = conj(matrix[q][i]);
        }
        matrix[p][p] = complex(rotation.larger());
        matrix[q][q] = complex(rotation.smaller());
        matrix[p][q] = matrix[q][p] = complex_zero();
      }
    }
  }
}

// Gram and Schmidt's method. Rows that are nearly parallel need it twice.
HWY_INLINE void orthonormalise(Matrix& rows) {
  const int size = rows.columns();
  for (int i = 0; i < rows.rows(); ++i) {
    Complex* row = rows[i];
    for (int round = 0; round < 2; ++round) {
      for (int j = 0; j < i; ++j) {
        const Complex along = dot_conj(row, rows[j], size) * all(-1);
        for (int m = 0; m < size; ++m) row[m] = mul_add(rows[j][m], along, row[m]);
      }
    }
    normalise(row, size, row, kTiny * kTiny);
  }
}

// Makes the rows of `basis` span the strongest eigenvectors of `matrix`, of unit trace, by
// orthogonal iteration, and gives `reduced` = basis matrix basis^H. For a few of many that costs
// far less than diagonalising. `scratch` is as large as `basis`.
inline void reduce_to_strongest(const Matrix& matrix, Matrix& scratch, Matrix& basis,
                                Matrix& reduced) {
  constexpr int kIterations = 3;
  constexpr float kShift = 1e-6F;  // keeps the rows apart where the matrix has too low a rank
  const int size = matrix.rows();
  if (basis.rows() == size) {
    set_identity(basis);
    reduced = matrix;
    return;
  }
  // Every microphone has a part in every row, as any of them may be dead.
  std::minstd_rand engine;
  const auto draw = [&]() HWY_ATTR { return all(static_cast<float>(engine() % 1024) / 512 - 1); };
  for (int i = 0; i < basis.rows() * size; ++i) basis[0][i] = {draw(), draw()};
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    multiply(basis, matrix, scratch);
    for (int i = 0; i < basis.rows() * size; ++i)
      basis[0][i] = mul_add(basis[0][i], all(kShift), scratch[0][i]);
    orthonormalise(basis);
  }
  multiply(basis, matrix, scratch);
  for (int i = 0; i < basis.rows(); ++i) {
    for (int j = 0; j < basis.rows(); ++j) reduced[i][j] = dot_conj(scratch[i], basis[j], size);
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
