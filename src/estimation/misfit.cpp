// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/misfit.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "estimation/misfit.cpp"
#include <hwy/foreach_target.h>

#include "core/frames-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// The mixture and the outputs of one vector of bins at a time.
class Outputs {
 public:
  Outputs(const Spectrogram& mixture, const Demixing& demixing)
      : mixture_(mixture),
        demixing_(demixing),
        x_(frames_like(mixture)),
        y_(x_.rows(), demixing.sources()),
        matrix_(demixing.sources(), demixing.microphones()),
        image_(1, demixing.microphones()) {}

  template <class Visit>
  HWY_INLINE void for_each_vector(BinRange bins, Visit visit) {
    for (int bin = bins.first; bin < bins.end; bin += kLanes) {
      load(mixture_, bin, x_);
      load(demixing_.unmixing, bin, matrix_);
      transform_frames(matrix_, x_, y_);
      load(demixing_.steering, bin, matrix_);
      visit(bin);
    }
  }

  HWY_INLINE const Complex* operator[](int t) const { return y_[t]; }
  [[nodiscard]] HWY_INLINE Real power(int t) const { return squared_length(y_[t], y_.columns()); }
  HWY_INLINE Real unexplained(int t) {
    multiply_row(y_[t], matrix_, image_[0]);
    Real sum = all(0);
    for (int m = 0; m < x_.columns(); ++m) sum += norm(x_[t][m] - image_[0][m]);
    return sum;
  }

 private:
  const Spectrogram& mixture_;
  const Demixing& demixing_;
  Matrix x_;
  Matrix y_;
  Matrix matrix_;
  Matrix image_;
};

void mean_unexplained(const Spectrogram& mixture, const Demixing& demixing, BinRange bins,
                      float* means) {
  Outputs y(mixture, demixing);
  y.for_each_vector(bins, [&](int bin) HWY_ATTR {
    Real sum = all(kTiny);
    for (int t = 0; t < mixture.rows(); ++t) sum += y.unexplained(t);
    store(sum * all(1.F / mixture.rows()), means + bin);
  });
}

// Adds one vector of bins to the leak's sum and to its weight. Products of frames that hardly
// overlap keep what lasts, and chance averages out over the bins.
HWY_INLINE void add_leak(const Outputs& y, int frames, int sources, Real& sum, Real& weight) {
  constexpr int kGap = 3;
  constexpr float kQuiet = 0.1F;  // of an output's mean power: such moments count for less
  for (int t = kGap; t < frames; ++t) {
    for (int u = std::max(t - kGap - 1, 0); u + kGap <= t; ++u) {
      const Real scale = reciprocal((y.power(t) + all(kQuiet)) * (y.power(u) + all(kQuiet)));
      weight += y.power(t) * y.power(u) * scale;
      for (int i = 0; i < sources; ++i) {
        for (int j = 0; j < i; ++j)
          sum += mul_conj(mul_conj(y[t][i], y[t][j]), mul_conj(y[u][i], y[u][j])).re * scale;
      }
    }
  }
}

float mean_leak(const Spectrogram& mixture, const Demixing& demixing, BinRange bins) {
  Outputs y(mixture, demixing);
  Real leak = all(0);
  Real weight = all(kTiny);
  y.for_each_vector(bins, [&](int /*bin*/) HWY_ATTR {
    add_leak(y, mixture.rows(), demixing.sources(), leak, weight);
  });
  return sum_of_lanes(leak) / sum_of_lanes(weight);
}

void compare(const Spectrogram& mixture, const Demixing& demixing, const float* usual,
             BinRange bins, Misfit& misfit) {
  constexpr float kSurprising = 5;
  constexpr float kMostPower = 20;  // A pitch not heard before is not a hundred times the news.
  // Per bin, against about 2 while people talk. A dying echo is all leak, and no sign of a move.
  constexpr float kScantWeight = 0.4F;
  constexpr int kLast = Misfit::kFrames - 1;
  const int sources = demixing.sources();
  const float per_bin = 1.F / (bins.end - bins.first);
  Outputs y(mixture, demixing);
  Real leak = all(0);
  Real weight = all(0);
  y.for_each_vector(bins, [&](int bin) HWY_ATTR {
    add_leak(y, Misfit::kFrames, sources, leak, weight);
    // The sources' own echo goes unexplained in proportion to their level around the frame.
    const Real loudest = hn::Max(hn::Max(y.power(kLast - 2), y.power(kLast - 1)), y.power(kLast));
    const Real expected = load(usual + bin) * hn::Max(loudest * all(1.F / sources), all(0.5F));
    misfit.surprise +=
        per_bin * hn::CountTrue(kTag, y.unexplained(kLast - 1) > expected * all(kSurprising));
    for (int k = 0; k < sources; ++k)
      misfit.powers[k] += per_bin * sum_of_lanes(hn::Min(norm(y[kLast][k]), all(kMostPower)));
  });
  misfit.leak = sum_of_lanes(leak) / (sum_of_lanes(weight) + kScantWeight / per_bin);
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(mean_unexplained);
HWY_EXPORT(mean_leak);
HWY_EXPORT(compare);

float measure_leak(const Spectrogram& mixture, const Demixing& demixing, BinRange bins) {
  return HWY_DYNAMIC_DISPATCH(mean_leak)(mixture, demixing, bins);
}

Floats unexplained_power(const Spectrogram& mixture, const Demixing& demixing, BinRange bins) {
  Floats means(bins.end, 0.F);
  HWY_DYNAMIC_DISPATCH(mean_unexplained)(mixture, demixing, bins, means.data());
  return means;
}

Misfit measure_misfit(const Spectrogram& mixture, const Demixing& demixing, const Floats& usual,
                      BinRange bins) {
  Misfit misfit;
  HWY_DYNAMIC_DISPATCH(compare)(mixture, demixing, usual.data(), bins, misfit);
  return misfit;
}

}  // namespace bsssep
#endif
