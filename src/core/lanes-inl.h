// SPDX-License-Identifier: LGPL-2.1-or-later
// Real and complex numbers with one frequency bin per SIMD lane. Compiled once per Highway target.
#if defined(BSSSEP_CORE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_CORE_LANES_INL_H_
#undef BSSSEP_CORE_LANES_INL_H_
#else
#define BSSSEP_CORE_LANES_INL_H_
#endif

#include <hwy/highway.h>

#include "core/bins.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kBlockBins>;
using Real = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(kTag));
// Keeps divisions finite; far below the power of any audio, and its reciprocal can be squared.
inline constexpr float kTiny = 1e-18F;

HWY_INLINE Real all(float value) { return hn::Set(kTag, value); }
HWY_INLINE Real load(const float* from) { return hn::LoadU(kTag, from); }
HWY_INLINE void store(Real value, float* to) { hn::StoreU(value, kTag, to); }
HWY_INLINE float sum_of_lanes(Real value) { return hn::GetLane(hn::SumOfLanes(kTag, value)); }
HWY_INLINE Real reciprocal(Real value) { return all(1) / value; }

struct Complex {
  Real re;
  Real im;
};

HWY_INLINE Complex complex(Real re) { return {re, all(0)}; }
HWY_INLINE Complex complex_zero() { return complex(all(0)); }
// `entry` is from ComplexBins::at().
HWY_INLINE Complex load_complex(const float* entry) {
  return {load(entry), load(entry + kBlockBins)};
}
HWY_INLINE void store(Complex value, float* entry) {
  store(value.re, entry);
  store(value.im, entry + kBlockBins);
}
// Real and imaginary parts alternate, as in std::complex arrays.
HWY_INLINE Complex load_interleaved(const float* from) {
  Complex value;
  hn::LoadInterleaved2(kTag, from, value.re, value.im);
  return value;
}
HWY_INLINE void store_interleaved(Complex value, float* to) {
  hn::StoreInterleaved2(value.re, value.im, kTag, to);
}

HWY_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Complex operator*(Complex a, Real b) { return {a.re * b, a.im * b}; }
HWY_INLINE Complex operator*(Complex a, Complex b) {
  return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}
HWY_INLINE Complex conj(Complex a) { return {a.re, hn::Neg(a.im)}; }
// |a|^2
HWY_INLINE Real norm(Complex a) { return hn::MulAdd(a.re, a.re, a.im * a.im); }
// a conj(b)
HWY_INLINE Complex mul_conj(Complex a, Complex b) {
  return {hn::MulAdd(a.im, b.im, a.re * b.re), hn::NegMulAdd(a.re, b.im, a.im * b.re)};
}
// sum + a b
HWY_INLINE Complex mul_add(Complex a, Real b, Complex sum) {
  return {hn::MulAdd(a.re, b, sum.re), hn::MulAdd(a.im, b, sum.im)};
}
HWY_INLINE Complex mul_add(Complex a, Complex b, Complex sum) {
  return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
          hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, sum.im))};
}
// sum + a conj(b)
HWY_INLINE Complex mul_conj_add(Complex a, Complex b, Complex sum) {
  return {hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
          hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, sum.im))};
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
