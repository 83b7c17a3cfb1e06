// SPDX-License-Identifier: LGPL-2.1-or-later
// The mixture's covariance under SpatialObservation's model. Compiled once per Highway target.
#if defined(BSSSEP_NMF_MIXTURE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_NMF_MIXTURE_INL_H_
#undef BSSSEP_NMF_MIXTURE_INL_H_
#else
#define BSSSEP_NMF_MIXTURE_INL_H_
#endif

#include "nmf/packed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// precision = inverse(sum_n variance(n) R_n + floor I); `spatial` is from RealBins::at().
template <class Algebra, class Variance>
HWY_INLINE void mixture_precision(Algebra& algebra, const float* spatial, int sources, Real floor,
                                  Variance variance, Real* precision) {
  const int entries = algebra.size() * algebra.size();
  Real covariance[Algebra::kEntries];
  for (int e = 0; e < entries; ++e) covariance[e] = all(0);
  add_to_diagonal(floor, algebra.size(), covariance);
  for (int n = 0; n < sources; ++n) {
    const Real weight = variance(n);
    for (int e = 0; e < entries; ++e, spatial += kBlockBins) {
      covariance[e] = hn::MulAdd(weight, load(spatial), covariance[e]);
    }
  }
  algebra.invert(covariance, precision);
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
