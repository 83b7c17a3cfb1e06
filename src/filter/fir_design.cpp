// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filter/fir_design.h"

#include <Eigen/Core>
#include <numbers>
#include <optional>

#include "core/eigen_maps.h"
#include "filter/bin_weights.h"
#include "stft/fft.h"

namespace bsssep {
namespace {

using Taps = Eigen::ArrayXXf;  // taps x microphones

// Moves one output's filters between taps and bins. Lags outside the taps' range are dropped.
class TapTransform {
 public:
  TapTransform(const Fft& fft, int lookahead, int length)
      : fft_(fft), lookahead_(lookahead), tail_(length - lookahead) {}

  void to_bins(const Taps& taps, ComplexBins& bins) {
    for (int m = 0; m < taps.cols(); ++m) {
      frame().head(tail_) = taps.col(m).tail(tail_);
      frame().segment(tail_, fft_.size() - taps.rows()).setZero();
      frame().tail(lookahead_) = taps.col(m).head(lookahead_);
      fft_.forward(bins, 0, m);
    }
  }

  void to_taps(const ComplexBins& bins, int row, Taps& taps) {
    for (int m = 0; m < taps.cols(); ++m) {
      fft_.inverse(bins, row, m);
      taps.col(m) << frame().tail(lookahead_), frame().head(tail_);
    }
  }

 private:
  Eigen::Map<Eigen::ArrayXf> frame() { return {fft_.samples(), fft_.size()}; }

  Fft fft_;
  int lookahead_;
  int tail_;
};

// Gains that fade `count` taps out, towards the last.
Eigen::ArrayXf fade_out(int count, Taper shape) {
  const int fading = shape == Taper::kWhole ? count : count * 3 / 5;
  Eigen::ArrayXf gains = Eigen::ArrayXf::Ones(count);
  gains.tail(fading) =
      Eigen::ArrayXf::LinSpaced(fading, 0, std::numbers::pi_v<float> / 2).cos().square();
  return gains;
}

// Minimises the sum over bins of (g - response) R (g - response)^H over the taps of g, by conjugate
// gradients with inverse(R) as the preconditioner. `taps` has the starting point.
void fit(const ComplexBins& response, int output, const BinWeights& weights,
         TapTransform& transform, const Workers& workers, Taps& taps) {
  constexpr int kSteps = 10;
  ComplexBins bins(response.bins(), 1, response.columns());
  Taps residual = taps;
  Taps mapped = taps;
  Taps direction = Taps::Zero(taps.rows(), taps.cols());
  transform.to_bins(taps, bins);
  weights.weigh_error(response, output, bins);
  transform.to_taps(bins, 0, residual);
  float previous = 1;
  for (int step = 0; step < kSteps; ++step) {
    workers.check_cancelled();
    transform.to_bins(residual, bins);
    weights.unweigh(bins);
    transform.to_taps(bins, 0, mapped);
    const float progress = (residual * mapped).sum();
    direction = mapped + progress / previous * direction;
    previous = progress;

    transform.to_bins(direction, bins);
    weights.weigh(bins);
    transform.to_taps(bins, 0, mapped);
    const float length = progress / (direction * mapped).sum();
    if (!(length > 0) || !std::isfinite(length)) return;  // nothing is left to gain
    taps += length * direction;
    residual -= length * mapped;
  }
}

}  // namespace

FirBank design_filters(const ComplexBins& response, const ComplexBins& covariance, int lookahead,
                       const Workers& workers, Taper shape) {
  const int frame_size = 2 * (response.bins() - 1);
  const int tail = useful_tail(frame_size);
  // With all the look-ahead that is useful, fading the ends out does as well as a fit.
  std::optional<BinWeights> weights;
  if (lookahead < useful_lookahead(frame_size)) weights.emplace(covariance);
  lookahead = std::min(lookahead, useful_lookahead(frame_size));
  const int length = lookahead + tail;
  Eigen::ArrayXf taper(length);
  taper << fade_out(lookahead, shape).reverse(), fade_out(tail, shape);

  FirBank bank(response.rows(), response.columns(), lookahead, length);
  const Fft fft(frame_size);
  workers.for_each(bank.outputs(), [&](int output) {
    TapTransform transform(fft, lookahead, length);
    Taps taps(length, bank.microphones);
    transform.to_taps(response, output, taps);
    taps.colwise() *= taper;
    if (weights) {
      fit(response, output, *weights, transform, workers, taps);
      ComplexBins bins(response.bins(), 1, bank.microphones);
      transform.to_bins(taps, bins);
      bank.errors[output] = weights->relative_error(response, output, bins);
    }
    for (int m = 0; m < bank.microphones; ++m) as_array(bank.filter(output, m)) = taps.col(m);
  });
  return bank;
}

}  // namespace bsssep
