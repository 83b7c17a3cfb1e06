// SPDX-License-Identifier: LGPL-2.1-or-later
// The loops over frames that dominate separation. `frames` is a frames x channels Matrix whose rows
// are padded with zeros to a multiple of kFrameStep. Compiled once per Highway target.
#if defined(BSSSEP_CORE_FRAMES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_CORE_FRAMES_INL_H_
#undef BSSSEP_CORE_FRAMES_INL_H_
#else
#define BSSSEP_CORE_FRAMES_INL_H_
#endif

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// Frames worked on at once: eight independent sums keep two FMA units busy.
inline constexpr int kFrameStep = 4;

inline int padded_frames(const Spectrogram& mixture) {
  return round_up(mixture.rows(), kFrameStep);
}

// Room for kLanes bins of `mixture`.
inline Matrix frames_like(const Spectrogram& mixture) {
  return {padded_frames(mixture), mixture.columns()};
}

// Calls take(t, sum_i row_i x_i(t)) for every frame t.
template <class Take>
HWY_INLINE void filter_frames(const Complex* row, const Matrix& frames, Take take) {
  const int channels = frames.columns();
  const int count = frames.rows();
  const Complex* x = frames[0];
  for (int t = 0; t < count; t += kFrameStep, x += kFrameStep * channels) {
    Complex y0 = row[0] * x[0];
    Complex y1 = row[0] * x[channels];
    Complex y2 = row[0] * x[2 * channels];
    Complex y3 = row[0] * x[3 * channels];
    for (int i = 1; i < channels; ++i) {
      const Complex w = row[i];
      y0 = mul_add(w, x[i], y0);
      y1 = mul_add(w, x[channels + i], y1);
      y2 = mul_add(w, x[2 * channels + i], y2);
      y3 = mul_add(w, x[3 * channels + i], y3);
    }
    take(t, y0);
    take(t + 1, y1);
    take(t + 2, y2);
    take(t + 3, y3);
  }
}

// out(t) = matrix x(t)
HWY_INLINE void transform_frames(const Matrix& matrix, const Matrix& frames, Matrix& out) {
  const int stride = out.columns();
  for (int k = 0; k < matrix.rows(); ++k) {
    Complex* column = out[0] + k;
    filter_frames(matrix[k], frames, [=](int t, Complex y) HWY_ATTR { column[t * stride] = y; });
  }
}

// weighted_covariances() for kCount columns of `weights`, whose sums stay in registers.
template <int kCount>
HWY_NOINLINE void some_covariances(const Matrix& frames, const RealMatrix& weights, int first,
                                   Matrix* covariances) {
  const int channels = frames.columns();
  const int stride = weights.columns();
  const Complex* end = frames[frames.rows()];
  // Sums weight(t) term(x(t)) and hands put() each source's covariance with its sum.
  const auto accumulate = [&](auto term, auto put) HWY_ATTR {
    Complex sums[kCount];
    for (Complex& sum : sums) sum = complex_zero();
    const Real* weight = weights[0] + first;
    for (const Complex* x = frames[0]; x != end; x += channels, weight += stride) {
      const Complex value = term(x);
      for (int k = 0; k < kCount; ++k) sums[k] = mul_add(value, weight[k], sums[k]);
    }
    for (int k = 0; k < kCount; ++k) put(covariances[first + k], sums[k]);
  };
  for (int i = 0; i < channels; ++i) {
    for (int j = 0; j < i; ++j) {
      accumulate([=](const Complex* x) HWY_ATTR { return mul_conj(x[i], x[j]); },
                 [=](Matrix& covariance, Complex sum) HWY_ATTR {
                   covariance[i][j] = sum;
                   covariance[j][i] = conj(sum);
                 });
    }
  }
  for (int i = 0; i < channels; i += 2) {  // The diagonal is real: two entries at a time.
    const int j = std::min(i + 1, channels - 1);
    accumulate(
        [=](const Complex* x) HWY_ATTR {
          return Complex{norm(x[i]), norm(x[j])};
        },
        [=](Matrix& covariance, Complex sum) HWY_ATTR {
          covariance[i][i] = complex(sum.re);
          covariance[j][j] = complex(sum.im);
        });
  }
}

// covariances[k] = sum_t weights[t][k] x(t) x(t)^H
HWY_INLINE void weighted_covariances(const Matrix& frames, const RealMatrix& weights,
                                     Matrix* covariances) {
  for (int first = 0; first < weights.columns(); first += 4) {
    switch (weights.columns() - first) {
      case 1:
        return some_covariances<1>(frames, weights, first, covariances);
      case 2:
        return some_covariances<2>(frames, weights, first, covariances);
      case 3:
        return some_covariances<3>(frames, weights, first, covariances);
      default:
        some_covariances<4>(frames, weights, first, covariances);
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
