// SPDX-License-Identifier: LGPL-2.1-or-later
// Hermitian matrices packed as size^2 real numbers: entry (i, j) below the diagonal has its real
// part at [i][j] and its imaginary part at [j][i]. Sums and traces are then real arithmetic.
// Compiled once per Highway target.
#if defined(BSSSEP_NMF_PACKED_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_NMF_PACKED_INL_H_
#undef BSSSEP_NMF_PACKED_INL_H_
#else
#define BSSSEP_NMF_PACKED_INL_H_
#endif

#include "core/matrix-inl.h"
#include "nmf/moments.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

inline constexpr int kMostEntries = kMaxSpatialChannels * kMaxSpatialChannels;

// Consecutive entries of a RealBins, from RealBins::at().
HWY_INLINE void load_entries(const float* from, int count, Real* to) {
  for (int e = 0; e < count; ++e) to[e] = load(from + e * kBlockBins);
}
HWY_INLINE void store_entries(const Real* from, int count, float* to) {
  for (int e = 0; e < count; ++e) store(from[e], to + e * kBlockBins);
}

HWY_INLINE Complex packed_entry(const Real* packed, unsigned size, unsigned i, unsigned j) {
  if (i == j) return complex(packed[i * size + i]);
  if (i > j) return {packed[i * size + j], packed[j * size + i]};
  return {packed[j * size + i], hn::Neg(packed[i * size + j])};
}

// Packs the matrix whose lower triangle is entry(i, j).
template <class Entry>
HWY_INLINE void pack(int size, Real* packed, Entry entry) {
#pragma GCC unroll 3
  for (int i = 0; i < size; ++i) {
#pragma GCC unroll 3
    for (int j = 0; j <= i; ++j) {
      const Complex value = entry(i, j);
      packed[j * size + i] = value.im;
      packed[i * size + j] = value.re;
    }
  }
}

HWY_INLINE void unpack(const Real* packed, Matrix& matrix) {
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int j = 0; j < matrix.rows(); ++j)
      matrix[i][j] = packed_entry(packed, matrix.rows(), i, j);
  }
}

HWY_INLINE Real trace(const Real* packed, int size) {
  Real sum = all(0);
  for (int i = 0; i < size; ++i) sum += packed[i * size + i];
  return sum;
}

HWY_INLINE void add_to_diagonal(Real value, int size, Real* packed) {
  for (int i = 0; i < size; ++i) packed[i * size + i] += value;
}

HWY_INLINE void load_diagonal(float share, int size, Real* packed) {
  add_to_diagonal(trace(packed, size) * all(share), size, packed);
}

// tr(a b)
HWY_INLINE Real trace_of_product(const Real* a, const Real* b, int size) {
  Real diagonal = a[0] * b[0];
  Real rest = all(0);
  for (int e = 1; e < size * size; ++e) {
    Real& sum = e % (size + 1) == 0 ? diagonal : rest;
    sum = hn::MulAdd(a[e], b[e], sum);
  }
  return hn::MulAdd(all(2), rest, diagonal);
}

// sum_j packed(i, j) x_j
HWY_INLINE Complex row_times(const Real* packed, int size, int i, const Complex* x) {
  Complex sum = x[i] * packed[i * size + i];
  for (int j = 0; j < size; ++j) {
    if (j != i) sum = mul_add(packed_entry(packed, size, i, j), x[j], sum);
  }
  return sum;
}

// The operations that are not linear. kSize is 0 for a size known only at run time; stereo, which
// is most of the work, has closed forms.
template <int kSize>
class PackedAlgebra {
 public:
  static constexpr int kEntries = kSize > 0 ? kSize* kSize : kMostEntries;

  explicit PackedAlgebra(int size) : size_(size) {}
  [[nodiscard]] HWY_INLINE int size() const { return kSize > 0 ? kSize : size_; }

  // Returns 1 / determinant. Sweeping out each pivot in turn (Goodnight 1979) keeps the matrix
  // Hermitian, and leaves minus the inverse.
  HWY_INLINE Real invert(const Real* matrix, Real* inverse) const {
    const int n = size();
    Real swept[kEntries];
    for (int e = 0; e < n * n; ++e) swept[e] = matrix[e];
    Real product = all(1);
#pragma GCC unroll 3
    for (int k = 0; k < n; ++k) {
      const Real pivot = reciprocal(hn::Max(swept[k * n + k], matrix[k * n + k] * all(kRounding)));
      product *= pivot;
      Complex column[kMostSize];
      for (int i = 0; i < n; ++i) column[i] = packed_entry(swept, n, i, k);
      pack(n, swept, [&](int i, int j) HWY_ATTR {
        if (j == k) return i == k ? complex(hn::Neg(pivot)) : column[i] * pivot;
        if (i == k) return conj(column[j]) * pivot;
        return packed_entry(swept, n, i, j) - mul_conj(column[i] * pivot, column[j]);
      });
    }
    for (int e = 0; e < n * n; ++e) inverse[e] = hn::Neg(swept[e]);
    return product;
  }

  // out = outer inner outer
  HWY_INLINE void sandwich(const Real* outer, const Real* inner, Real* out) const {
    const int n = size();
    Complex products[kMostSize][kMostSize];  // the columns of inner outer
#pragma GCC unroll 3
    for (int i = 0; i < n; ++i) {
      Complex column[kMostSize];
      for (int j = 0; j < n; ++j) column[j] = packed_entry(outer, n, j, i);
#pragma GCC unroll 3
      for (int j = 0; j < n; ++j) products[i][j] = row_times(inner, n, j, column);
    }
    pack(n, out, [&](int i, int j) HWY_ATTR { return row_times(outer, n, i, products[j]); });
  }

 private:
  static constexpr int kMostSize = kSize > 0 ? kSize : kMaxSpatialChannels;
  static constexpr float kRounding = 1e-7F;

  int size_;
};

template <>
class PackedAlgebra<2> {
 public:
  static constexpr int kEntries = 4;

  explicit PackedAlgebra(int /*size*/) {}
  static constexpr int size() { return 2; }

  static HWY_INLINE Real invert(const Real* m, Real* inverse) {
    const Real scale = reciprocal(hn::MulSub(m[0], m[3], norm({m[2], m[1]})));
    inverse[0] = m[3] * scale;
    inverse[1] = hn::Neg(m[1]) * scale;
    inverse[2] = hn::Neg(m[2]) * scale;
    inverse[3] = m[0] * scale;
    return scale;
  }

  // By Cayley-Hamilton, P X P = tr(P X) P - det(P) adj(X).
  static HWY_INLINE void sandwich(const Real* p, const Real* x, Real* out) {
    const Real along = trace_of_product(p, x, 2);
    const Real determinant = hn::MulSub(p[0], p[3], norm({p[2], p[1]}));
    out[0] = hn::NegMulAdd(determinant, x[3], along * p[0]);
    out[1] = hn::MulAdd(determinant, x[1], along * p[1]);
    out[2] = hn::MulAdd(determinant, x[2], along * p[2]);
    out[3] = hn::NegMulAdd(determinant, x[0], along * p[3]);
  }
};

// Calls body(algebra) with the quickest algebra for `size`.
template <class Body>
HWY_INLINE void with_algebra(int size, Body body) {
  if (size == 2) return body(PackedAlgebra<2>(size));
  if (size == 3) return body(PackedAlgebra<3>(size));
  return body(PackedAlgebra<0>(size));
}

// x x^H, with its diffuse share.
HWY_INLINE void outer_product(const Complex* x, int size, float diffuse, Real* packed) {
  pack(size, packed, [&](int i, int j) HWY_ATTR { return mul_conj(x[i], x[j]); });
  load_diagonal(diffuse, size, packed);
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
