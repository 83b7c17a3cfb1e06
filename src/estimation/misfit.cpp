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
        x_(round_up(mixture.rows(), kFrameStep), demixing.microphones()),
        y_(x_.rows(), demixing.sources()),
        matrix_(demixing.sources(), demixing.microphones()),
        image_(1, demixing.microphones()) {}

  template <class Visit>
  HWY_INLINE void for_each_vector(BinRange bins, Visit visit) {
    for (int bin = bins.first / kBlockBins * kBlockBins; bin < round_up(bins.end, kBlockBins);
         bin += kLanes) {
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

// With c(t) = y_i conj(y_j) / |y|^2, sums Re(c(t) conj(c(u))) over pairs of outputs and over frames
// u at least `gap` before t (`earlier`) or after it (`later`), and averages over the bins.
void correlate_leaks(const Spectrogram& mixture, const Demixing& demixing, BinRange bins, int gap,
                     float* earlier, float* later) {
  constexpr float kQuiet = 0.03F;  // of an output's mean power: such frames count for less
  const int frames = mixture.rows();
  Outputs y(mixture, demixing);
  RealMatrix scales(1, frames);
  RealMatrix sums(2, frames);
  Matrix leaks(1, frames);
  int lanes = 0;
  y.for_each_vector(bins, [&](int /*bin*/) HWY_ATTR {
    lanes += kLanes;
    for (int t = 0; t < frames; ++t) scales[0][t] = reciprocal(y.power(t) + all(kQuiet));
    for (int i = 0; i < demixing.sources(); ++i) {
      for (int j = 0; j < i; ++j) {
        Complex* c = leaks[0];
        for (int t = 0; t < frames; ++t) c[t] = mul_conj(y[t][i], y[t][j]) * scales[0][t];
        Complex before = complex_zero();
        Complex after = complex_zero();
        for (int t = gap, u = frames - 1 - gap; t < frames; ++t, --u) {
          before = before + c[t - gap];
          after = after + c[u + gap];
          sums[0][t] += mul_conj(c[t], before).re;
          sums[1][u] += mul_conj(c[u], after).re;
        }
      }
    }
  });
  for (int t = 0; t < frames; ++t) {
    earlier[t] = sum_of_lanes(sums[0][t]) / lanes;
    later[t] = sum_of_lanes(sums[1][t]) / lanes;
  }
}

void mean_unexplained(const Spectrogram& mixture, const Demixing& demixing, BinRange bins,
                      float* means) {
  Outputs y(mixture, demixing);
  y.for_each_vector(bins, [&](int bin) HWY_ATTR {
    Real sum = all(kTiny);
    for (int t = 0; t < mixture.rows(); ++t) sum += y.unexplained(t);
    store(sum * all(1.F / mixture.rows()), means + bin);
  });
}

// The share of the bins in which frame t has `factor` times the unexplained power that the sources'
// level in it and its neighbours would bring.
float surprising_share(const Spectrogram& mixture, const Demixing& demixing, const float* usual,
                       BinRange bins, int t, float factor) {
  Outputs y(mixture, demixing);
  float surprising = 0;
  int lanes = 0;
  y.for_each_vector(bins, [&](int bin) HWY_ATTR {
    lanes += kLanes;
    const Real loudest = hn::Max(hn::Max(y.power(t - 1), y.power(t)), y.power(t + 1));
    const Real level = hn::Max(loudest * all(1.F / demixing.sources()), all(0.5F));
    surprising += hn::CountTrue(kTag, y.unexplained(t) > load(usual + bin) * level * all(factor));
  });
  return surprising / lanes;
}

void add_last_powers(const Spectrogram& mixture, const Demixing& demixing, BinRange bins,
                     float* powers) {
  constexpr float kMost = 20;  // a pitch that had not been heard is not a hundred times the news
  Outputs y(mixture, demixing);
  y.for_each_vector(bins, [&](int /*bin*/) HWY_ATTR {
    for (int k = 0; k < demixing.sources(); ++k) {
      powers[k] += sum_of_lanes(hn::Min(norm(y[mixture.rows() - 1][k]), all(kMost))) /
                   (bins.end - bins.first);
    }
  });
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(correlate_leaks);
HWY_EXPORT(mean_unexplained);
HWY_EXPORT(surprising_share);
HWY_EXPORT(add_last_powers);

std::optional<int> find_change(const Spectrogram& mixture, const Demixing& demixing,
                               BinRange bins) {
  constexpr int kGap = 3;  // frames this far apart hardly overlap, so chance averages out
  // The squared mean of c. Swaying talkers reach 0.02, and a change of seat 0.05 and more.
  constexpr float kLastingLeak = 0.035F;
  const int frames = mixture.rows();
  std::vector<float> earlier(frames);
  std::vector<float> later(frames);
  HWY_DYNAMIC_DISPATCH(correlate_leaks)
  (mixture, demixing, bins, kGap, earlier.data(), later.data());

  // A stretch at either end: leak times length peaks where the leak ends.
  std::optional<int> change;
  float strongest = 0;
  for (const bool from_start : {true, false}) {
    float sum = 0;
    float peak = 0;
    float peak_leak = 0;
    int peak_length = 0;
    for (int length = 1; length <= frames; ++length) {
      sum += from_start ? earlier[length - 1] : later[frames - length];
      if (length < kChangeFrames) continue;
      const float leak = 2 * sum / static_cast<float>((length - kGap) * (length - kGap + 1));
      if (leak * length > peak) {
        peak = leak * length;
        peak_leak = leak;
        peak_length = length;
      }
    }
    if (peak_leak > kLastingLeak && peak > strongest) {
      strongest = peak;
      change = from_start ? peak_length : frames - peak_length;
    }
  }
  return change;
}

Floats unexplained_power(const Spectrogram& mixture, const Demixing& demixing, BinRange bins) {
  Floats means(round_up(bins.end, kBlockBins), 0.F);
  HWY_DYNAMIC_DISPATCH(mean_unexplained)(mixture, demixing, bins, means.data());
  return means;
}

bool has_newcomer(const Spectrogram& mixture, const Demixing& demixing, const Floats& usual,
                  BinRange bins) {
  constexpr float kFactor = 5;
  constexpr float kShare = 0.12F;
  float s = HWY_DYNAMIC_DISPATCH(surprising_share)(mixture, demixing, usual.data(), bins,
                                                   mixture.rows() - 2, kFactor);
  return s > kShare;
}

std::vector<float> last_powers(const Spectrogram& mixture, const Demixing& demixing,
                               BinRange bins) {
  std::vector<float> powers(demixing.sources());
  HWY_DYNAMIC_DISPATCH(add_last_powers)(mixture, demixing, bins, powers.data());
  return powers;
}

}  // namespace bsssep
#endif
