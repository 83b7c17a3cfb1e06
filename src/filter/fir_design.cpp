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

  void to_taps(const ComplexBins& bins, Taps& taps) {
    for (int m = 0; m < taps.cols(); ++m) {
      fft_.inverse(bins, 0, m);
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

// Minimises the sum over bins of (g - response) R (g - response)^H over the taps of one output's g.
class Fit {
 public:
  // It improves `taps`.
  Fit(const ComplexBins& response, const BinWeights& weights, TapTransform& transform, Taps& taps)
      : response_(response),
        weights_(weights),
        transform_(transform),
        taps_(taps),
        bins_(response.bins(), 1, response.columns()),
        residual_(taps.rows(), taps.cols()),
        mapped_(taps.rows(), taps.cols()) {
    transform_.to_bins(taps_, bins_);
    weights_.weigh_error(response_, bins_);
    transform_.to_taps(bins_, residual_);
  }

  // Goes to the best point along `direction`.
  void step_along(const Taps& direction) {
    transform_.to_bins(direction, bins_);
    weights_.weigh(bins_);
    transform_.to_taps(bins_, mapped_);
    const float length = (direction * residual_).sum() / (direction * mapped_).sum();
    if (!std::isfinite(length)) return;  // nothing is left to gain
    taps_ += length * direction;
    residual_ -= length * mapped_;
  }

  // Conjugate gradients, with inverse(R) as the preconditioner.
  void descend(int steps, const Workers& workers) {
    Taps direction = Taps::Zero(taps_.rows(), taps_.cols());
    float previous = 1;
    for (int step = 0; step < steps; ++step) {
      workers.check_cancelled();
      transform_.to_bins(residual_, bins_);
      weights_.unweigh(bins_);
      transform_.to_taps(bins_, mapped_);
      const float progress = (residual_ * mapped_).sum();
      if (!(progress > 0)) return;
      direction = mapped_ + progress / std::exchange(previous, progress) * direction;
      step_along(direction);
    }
  }

  float relative_error() {
    transform_.to_bins(taps_, bins_);
    return weights_.relative_error(response_, bins_);
  }

 private:
  const ComplexBins& response_;
  const BinWeights& weights_;
  TapTransform& transform_;
  Taps& taps_;
  ComplexBins bins_;
  Taps residual_;
  Taps mapped_;
};

// One output of `bank`, cut or padded to other lags.
Taps taps_of(const FirBank& bank, int output, int lookahead, int length) {
  Taps taps = Taps::Zero(length, bank.microphones);
  const int before = std::min(lookahead, bank.lookahead);
  const auto count =
      before + std::min<std::int64_t>(length - lookahead, bank.taps.samples() - bank.lookahead);
  for (int m = 0; m < bank.microphones; ++m)
    taps.col(m).segment(lookahead - before, count) =
        as_array(bank.filter(output, m)).segment(bank.lookahead - before, count);
  return taps;
}

}  // namespace

FirBank design_filters(const std::function<FirTarget(int output)>& target_of,
                       const Covariance& covariance, const FirOptions& options,
                       const Workers& workers) {
  std::optional<BinWeights> weights;
  if (options.steps > 0) weights.emplace(covariance);
  const int length = options.lookahead + options.tail;
  Eigen::ArrayXf taper(length);
  taper << fade_out(options.lookahead, options.taper).reverse(),
      fade_out(options.tail, options.taper);

  FirBank bank(options.outputs, covariance.components.columns(), options.lookahead, length);
  const Fft fft(2 * (covariance.components.bins() - 1));
  workers.for_each(bank.outputs(), [&](int output) {
    const FirTarget target = target_of(output);
    TapTransform transform(fft, options.lookahead, length);
    Taps taps(length, bank.microphones);
    transform.to_taps(target.response, taps);
    taps.colwise() *= taper;
    if (weights) {
      Fit fit(target.response, *weights, transform, taps);
      if (target.earlier != nullptr)
        fit.step_along(taps_of(*target.earlier, target.earlier_output, options.lookahead, length) -
                       taps);
      fit.descend(options.steps, workers);
      bank.errors[output] = fit.relative_error();
    }
    for (int m = 0; m < bank.microphones; ++m) as_array(bank.filter(output, m)) = taps.col(m);
  });
  return bank;
}

}  // namespace bsssep
