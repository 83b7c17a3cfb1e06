// SPDX-License-Identifier: LGPL-2.1-or-later
// The multiplicative update. Compiled once per Highway target.
#if defined(BSSSEP_NMF_STEP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_NMF_STEP_INL_H_
#undef BSSSEP_NMF_STEP_INL_H_
#else
#define BSSSEP_NMF_STEP_INL_H_
#endif

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// A factor that reached zero could never grow again. Powers are scaled to a mean of 1.
inline constexpr float kLeastFactor = 1e-12F;

// What a parameter is multiplied by, from the two parts of the likelihood's derivative.
HWY_INLINE Real step_ratio(Real rise, Real fall) {
  return (rise + all(kTiny)) / (fall + all(kTiny));
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
