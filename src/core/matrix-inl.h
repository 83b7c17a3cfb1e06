// SPDX-License-Identifier: LGPL-2.1-or-later
// Small complex matrices with one frequency bin per SIMD lane. Compiled once per Highway target.
#if defined(BSSSEP_CORE_MATRIX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_CORE_MATRIX_INL_H_
#undef BSSSEP_CORE_MATRIX_INL_H_
#else
#define BSSSEP_CORE_MATRIX_INL_H_
#endif

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// Row-major; matrix[row][column]. Make one outside the loop over bins: it allocates.
template <class Entry>
class LaneMatrix {
 public:
  LaneMatrix(int rows, int columns)
      : rows_(rows),
        columns_(columns),
        data_(sizeof(Entry) / sizeof(float) * rows * columns, 0.F) {}

  [[nodiscard]] HWY_INLINE int rows() const { return rows_; }
  [[nodiscard]] HWY_INLINE int columns() const { return columns_; }
  HWY_INLINE Entry* operator[](int row) {
    return reinterpret_cast<Entry*>(data_.data()) + row * columns_;
  }
  HWY_INLINE const Entry* operator[](int row) const {
    return reinterpret_cast<const Entry*>(data_.data()) + row * columns_;
  }

 private:
  int rows_;
  int columns_;
  Floats data_;
};
using Matrix = LaneMatrix<Complex>;
using RealMatrix = LaneMatrix<Real>;

// The matrices of bins [bin, bin + kLanes). `matrix` may have more rows, which stay as they are.
HWY_INLINE void load(const ComplexBins& from, int bin, Matrix& matrix) {
  const float* entry = from.at(bin);
  Complex* to = matrix[0];
  const int count = from.rows() * from.columns();
  for (int i = 0; i < count; ++i) to[i] = load_complex(entry + i * ComplexBins::kStep);
}

HWY_INLINE void store(const Matrix& matrix, int bin, ComplexBins& to) {
  float* entry = to.at(bin);
  const Complex* from = matrix[0];
  const int count = to.rows() * to.columns();
  for (int i = 0; i < count; ++i) store(from[i], entry + i * ComplexBins::kStep);
}

HWY_INLINE void set_identity(Matrix& matrix) {
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int j = 0; j < matrix.columns(); ++j) matrix[i][j] = complex(all(i == j ? 1 : 0));
  }
}

// sum_i a_i conj(b_i)
HWY_INLINE Complex dot_conj(const Complex* a, const Complex* b, int size) {
  Complex sum = complex_zero();
  for (int i = 0; i < size; ++i) sum = mul_conj_add(a[i], b[i], sum);
  return sum;
}

HWY_INLINE Real squared_length(const Complex* vector, int size) {
  Real sum = all(0);
  for (int i = 0; i < size; ++i) sum += norm(vector[i]);
  return sum;
}

HWY_INLINE void scale(Real factor, Matrix& matrix) {
  Complex* entries = matrix[0];
  for (int i = 0; i < matrix.rows() * matrix.columns(); ++i) entries[i] = entries[i] * factor;
}

// `unit`, which may be `row`, gets its direction and a length of one.
HWY_INLINE void normalise(const Complex* row, int size, Complex* unit, float least_power = kTiny) {
  const Real gain = reciprocal(hn::Sqrt(squared_length(row, size) + all(least_power)));
  for (int i = 0; i < size; ++i) unit[i] = row[i] * gain;
}

HWY_INLINE void normalise_rows(Matrix& matrix) {
  for (int k = 0; k < matrix.rows(); ++k) normalise(matrix[k], matrix.columns(), matrix[k]);
}

// product = row b
HWY_INLINE void multiply_row(const Complex* row, const Matrix& b, Complex* product) {
  for (int j = 0; j < b.columns(); ++j) {
    Complex sum = complex_zero();
    for (int k = 0; k < b.rows(); ++k) sum = mul_add(row[k], b[k][j], sum);
    product[j] = sum;
  }
}

// product = a b
HWY_INLINE void multiply(const Matrix& a, const Matrix& b, Matrix& product) {
  for (int i = 0; i < a.rows(); ++i) multiply_row(a[i], b, product[i]);
}

// Factors a Hermitian positive definite matrix as L L^H in place, from its lower triangle. The
// diagonal is left holding 1 / L_ii. Pivots lost to rounding are floored, so the result is finite.
HWY_INLINE void cholesky(Matrix& matrix) {
  constexpr float kPivotFloor = 1e-6F;
  for (int j = 0; j < matrix.rows(); ++j) {
    const Real diagonal = matrix[j][j].re;
    const Real floor = hn::MulAdd(diagonal, all(kPivotFloor), all(kTiny));
    const Real scale =
        reciprocal(hn::Sqrt(hn::Max(diagonal - squared_length(matrix[j], j), floor)));
    matrix[j][j] = complex(scale);
    for (int i = j + 1; i < matrix.rows(); ++i) {
      matrix[i][j] = (matrix[i][j] - dot_conj(matrix[i], matrix[j], j)) * scale;
    }
  }
}

// row = row inverse(L L^H), with `factor` from cholesky().
HWY_INLINE void solve_row(const Matrix& factor, Complex* row) {
  const int size = factor.rows();
  for (int i = 0; i < size; ++i) row[i] = (row[i] - dot_conj(row, factor[i], i)) * factor[i][i].re;
  for (int i = size - 1; i >= 0; --i) {
    Complex sum = complex_zero();
    for (int j = i + 1; j < size; ++j) sum = mul_add(row[j], factor[j][i], sum);
    row[i] = (row[i] - sum) * factor[i][i].re;
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
