// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filter/extrapolation.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/eigen_maps.h"

namespace bsssep {
namespace {

// The a with the least x[n] + sum_i a[i] x[n - 1 - i] over all columns, by Burg's method, which is
// always stable.
Eigen::VectorXf fit_predictor(Eigen::MatrixXf forward, int order) {
  Eigen::MatrixXf backward = forward;
  // Shrinks the later steps, or the predictor would magnify what does not fit it.
  const float load = forward.squaredNorm() / 2;
  Eigen::VectorXf predictor = Eigen::VectorXf::Zero(order);
  Eigen::MatrixXf before(forward.rows(), forward.cols());
  for (int i = 0; i < order; ++i) {
    const Eigen::Index rows = forward.rows() - 1 - i;
    auto late = forward.bottomRows(rows);
    auto early = backward.topRows(rows);
    const float reflection = -2 * late.cwiseProduct(early).sum() /
                             (late.squaredNorm() + early.squaredNorm() + load + 1e-30F);
    before.topRows(rows) = late;
    late += reflection * early;
    early += reflection * before.topRows(rows);
    predictor.head(i) += reflection * predictor.head(i).reverse().eval();
    predictor[i] = reflection;
  }
  return predictor;
}

// Continues the columns of `signals` beyond their first `known` rows, each from the recent past of
// all. What one microphone has just heard, the others are about to.
void predict_across_channels(Eigen::MatrixXf& signals, int known) {
  constexpr int kMostInputs = 48;
  const int channels = static_cast<int>(signals.cols());
  const int order = kMostInputs / channels;
  const int rows = known - order;
  if (order == 0 || rows < 4 * kMostInputs) return;
  Eigen::MatrixXd past(rows, order * channels);
  for (int m = 0; m < channels; ++m) {
    for (int i = 0; i < order; ++i)
      past.col(m * order + i) = signals.col(m).segment(i, rows).cast<double>();
  }
  Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(past.cols(), past.cols());
  normal.selfadjointView<Eigen::Lower>().rankUpdate(past.transpose());
  normal.diagonal().array() += 1e-6 * normal.diagonal().mean() + 1e-30;
  const Eigen::MatrixXd weights =
      normal.llt().solve(past.transpose() * signals.middleRows(order, rows).cast<double>());
  Eigen::RowVectorXd recent(past.cols());
  for (int n = known; n < signals.rows(); ++n) {
    recent = signals.middleRows(n - order, order).cast<double>().reshaped().transpose();
    signals.row(n) = recent.lazyProduct(weights).cast<float>();
  }
  // Least squares do not promise a stable predictor.
  auto predicted = signals.bottomRows(signals.rows() - known).array();
  if (!(predicted.abs() <= signals.topRows(known).cwiseAbs().maxCoeff()).all()) predicted.setZero();
}

}  // namespace

void extrapolate(AudioSpan audio, std::int64_t known, int rate) {
  constexpr double kOrderSeconds = 0.016;  // a low voice's period, and some more
  constexpr double kFadeSeconds = 0.064;
  // These bound the cost, which falls on the streaming thread.
  constexpr std::int64_t kHighestOrder = 768;
  constexpr int kMostFittedChannels = 4;
  const auto fade = static_cast<std::int64_t>(kFadeSeconds * rate);
  const std::int64_t predicted = std::min(fade, audio.samples - known);
  const auto order = static_cast<int>(std::min(
      {static_cast<std::int64_t>(kOrderSeconds * rate), kHighestOrder, predicted / 4, known / 4}));
  const int fitted = 4 * order;
  Eigen::MatrixXf signals(fitted + predicted, audio.channels);
  const std::int64_t lately = std::min<std::int64_t>(known, rate / 2);
  fill_with_offsets(audio.slice(known - lately, lately), audio.slice(known, audio.samples - known));
  for (int m = 0; m < audio.channels; ++m)
    signals.col(m).head(fitted) =
        as_array(audio[m].subspan(known - fitted, fitted)) - audio[m][known];
  // Filters bring up the small differences between microphones, so those get an equal say.
  Eigen::MatrixXf white =
      signals.topLeftCorner(fitted, std::min(audio.channels, kMostFittedChannels));
  for (int m = 0; m < white.cols(); ++m) {
    for (int j = 0; j < m; ++j) white.col(m) -= white.col(j) * white.col(j).dot(white.col(m));
    white.col(m).normalize();
  }
  const Eigen::VectorXf weights = -fit_predictor(white, order).reverse();
  Eigen::MatrixXf surprises = Eigen::MatrixXf::Zero(fitted - order + predicted, audio.channels);
  for (int m = 0; m < audio.channels; ++m) {
    for (int n = 0; n < fitted - order; ++n)
      surprises(n, m) = signals(order + n, m) - weights.dot(signals.col(m).segment(n, order));
  }
  predict_across_channels(surprises, fitted - order);
  for (int m = 0; m < audio.channels; ++m) {
    for (std::int64_t n = 0; n < predicted; ++n) {
      signals(fitted + n, m) = weights.dot(signals.col(m).segment(fitted + n - order, order)) +
                               surprises(fitted - order + n, m);
      const float gain = std::cos(static_cast<float>(EIGEN_PI / 2 * n / fade));
      audio[m][known + n] += gain * gain * signals(fitted + n, m);
    }
  }
}

}  // namespace bsssep
