// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ica/ica.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ica/ica.cpp"
#include <hwy/foreach_target.h>

#include "ica/solver-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// (|y|^2 + floor)^-0.75: a source model a little sparser than Laplace's.
HWY_INLINE Real sparse_weight(Complex y, Real floor) {
  const Real inverse = hn::ApproximateReciprocalSqrt(norm(y) + floor);
  return inverse * inverse * hn::ApproximateReciprocalSqrt(inverse);
}

// phi(y) / y for Quan and Bae's phi(y) = tanh(gamma |y|) y / |y|. Lambert's continued fraction for
// tanh(x) / x, cut off at 9 and where tanh would pass 1, is right to 0.15 %.
HWY_INLINE Real tanh_weight(Complex y) {
  constexpr float kGamma = 100;
  const Real power = norm(y);
  const Real x2 = hn::Min(power * all(kGamma * kGamma), all(100));
  const Real above = hn::MulAdd(x2, x2 + all(105), all(945));
  const Real below =
      hn::MulAdd(x2, hn::MulAdd(x2, all(15 / kGamma), all(420 / kGamma)), all(945 / kGamma));
  return hn::Min(above * hn::ApproximateReciprocal(below),
                 hn::ApproximateReciprocalSqrt(power + all(kTiny)));
}

void separate_blocks(const Spectrogram& mixture, const IcaOptions& options, Tasks& blocks,
                     const Workers& workers, Demixing& result) {
  Solver solver(mixture, options, result);
  Group group(mixture, options);
  Matrix frames = frames_like(mixture);
  const Real per_frame = all(1.F / mixture.rows());
  const Real floor = all(0.01F);  // 20 dB below the mean
  const int stride = options.sources;
  while (const auto block = blocks.next()) {
    for (int bin = *block * kBlockBins; bin < (*block + 1) * kBlockBins; bin += kLanes) {
      load(mixture, bin, frames);
      solver.start(bin, frames, group);
      for (int pass = 0; pass < options.passes; ++pass) {
        workers.check_cancelled();
        for (int k = 0; k < options.sources; ++k) {
          Real* weights = solver.weights()[0] + k;
          if (options.rule == IcaRule::kAuxiliary) {
            filter_frames(group.w[k], group.whitened.frames, [=](int t, Complex y) HWY_ATTR {
              weights[t * stride] = sparse_weight(y, floor);
            });
          } else {
            filter_frames(group.w[k], group.whitened.frames, [=](int t, Complex y) HWY_ATTR {
              weights[t * stride] = tanh_weight(y) * per_frame;
            });
          }
        }
        if (solver.update(group) < options.tolerance) break;
      }
      solver.finish(bin, group);
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(separate_blocks);

Demixing::Demixing(const Spectrogram& mixture, int sources, int components)
    : unmixing(mixture.bins(), sources, mixture.columns()),
      steering(mixture.bins(), sources, mixture.columns()),
      covariance{{mixture.bins(), components, mixture.columns()}, {mixture.bins(), 1, 1}} {}

Demixing separate_bins(const Spectrogram& mixture, const IcaOptions& options,
                       const Workers& workers) {
  Demixing result(mixture, options.sources, options.components);
  workers.share(mixture.blocks(), [&](Tasks& blocks) {
    HWY_DYNAMIC_DISPATCH(separate_blocks)(mixture, options, blocks, workers, result);
  });
  return result;
}

}  // namespace bsssep
#endif
