// SPDX-License-Identifier: LGPL-2.1-or-later
// The leakage term of PowerObservation. Compiled once per Highway target.
#if defined(BSSSEP_NMF_LEAKAGE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_NMF_LEAKAGE_INL_H_
#undef BSSSEP_NMF_LEAKAGE_INL_H_
#else
#define BSSSEP_NMF_LEAKAGE_INL_H_
#endif

#include "core/lanes-inl.h"
#include "settings.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// floor + sum_k gains[k] powers[k]; `powers` is from RealBins::at().
HWY_INLINE Real leaked_power(const Real* gains, const float* powers, int count, Real floor) {
  for (int k = 0; k < count; ++k)
    floor = hn::MulAdd(gains[k], load(powers + k * kBlockBins), floor);
  return floor;
}

// Calls body(count), with a compile-time constant for the usual counts so that loops unroll.
template <class Body>
HWY_INLINE void with_count(int count, Body body) {
  switch (count) {
    case 2:
      return body(std::integral_constant<int, 2>());
    case 3:
      return body(std::integral_constant<int, 3>());
    default:
      return body(count);
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
