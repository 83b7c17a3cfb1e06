// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/band_powers.h"

#include <algorithm>

namespace bsssep {
namespace {

constexpr int kBandBins = 4;  // enough to average out what ICA overfits in single bins
constexpr double kLowestHz = 100;
constexpr double kHighestHz = 2000;
constexpr float kTinyPower = 1e-18F;

}  // namespace

BandPowers::BandPowers(const RealBins& powers, double bin_hz) {
  const int frames = powers.rows();
  const int first = static_cast<int>(std::lround(kLowestHz / bin_hz / kBandBins));
  const int end = std::min(powers.bins(), static_cast<int>(kHighestHz / bin_hz)) / kBandBins;
  const int bands = std::max(end - first, 1);
  means_.resize(bands, powers.columns());
  envelopes_.resize(frames, powers.columns());
  for (int k = 0; k < powers.columns(); ++k) {
    Eigen::ArrayXXf& power = powers_.emplace_back(frames, bands);
    for (int band = 0; band < bands; ++band) {
      for (int t = 0; t < frames; ++t) {
        power(t, band) =
            Eigen::Array<float, kBandBins, 1>::Map(powers.at((first + band) * kBandBins, t, k))
                .sum();
      }
    }
    envelopes_.col(k) = power.rowwise().sum();
    means_.col(k) = power.colwise().mean() + kTinyPower;
    power.rowwise() *= means_.col(k).inverse().transpose().eval();
    Eigen::ArrayXXf& shape = shapes_.emplace_back(power.sqrt());
    shape.colwise() -= shape.rowwise().mean().eval();
    shape.colwise() *= (shape.square().rowwise().sum() + kTinyPower).rsqrt().eval();
  }
}

Eigen::ArrayXXf BandPowers::activities() const {
  Eigen::ArrayXXf activities(envelopes_.rows(), sources());
  constexpr float kLeast = 0.01F;
  const auto band_at = [&](double hz) {
    return static_cast<int>(static_cast<double>(means_.rows()) * (hz - kLowestHz) /
                            (kHighestHz - kLowestHz));
  };
  const int first = band_at(200);
  const int count = std::max(band_at(750) - first, 1);
  for (int k = 0; k < sources(); ++k)
    activities.col(k) = powers_[k].middleCols(first, count).rowwise().mean() + kLeast;
  return activities;
}

float BandPowers::distinctness(int k) const {
  // An output's echo follows it in proportion, up to a hop earlier or later. Anything that stays
  // below kLeakage of another output may be that output's leak.
  constexpr float kMargin = 2;
  constexpr float kSteady = 0.75F;
  constexpr float kLeakage = 0.05F;
  const Eigen::Index frames = envelopes_.rows();
  Eigen::ArrayXXf others = Eigen::ArrayXXf::Constant(frames + 2, means_.rows(), kSteady);
  for (int j = 0; j < sources(); ++j) {
    if (j == k) continue;
    const Eigen::ArrayXf scale = (kLeakage * means_.col(j) / means_.col(k)).max(1.F);
    others.middleRows(1, frames) =
        others.middleRows(1, frames).max(powers_[j].rowwise() * scale.transpose());
  }
  const auto explained =
      others.topRows(frames).max(others.middleRows(1, frames)).max(others.bottomRows(frames));
  const Eigen::ArrayXf own = (powers_[k] - kMargin * explained).max(0.F).colwise().mean();
  const Eigen::ArrayXf weights = means_.col(k).sqrt().sqrt();
  return (own * weights).sum() / weights.sum();
}

float BandPowers::likeness(int k, int j) const {
  // Between turns only a leak is shared, which says nothing: little overlap counts as unlike.
  constexpr float kLeastOverlap = 0.05F;
  // Each envelope over its level while it sounds, squared.
  const auto presence = [&](int source) -> Eigen::ArrayXf {
    const Eigen::ArrayXf share =
        envelopes_.col(source) / (envelopes_.col(source).sum() + kTinyPower);
    return (share / (share.square().sum() + kTinyPower)).square();
  };
  const Eigen::ArrayXf own = presence(k);
  const Eigen::ArrayXf other = presence(j);
  const Eigen::ArrayXf both = own.min(other);
  const Eigen::ArrayXf correlation = (shapes_[k] * shapes_[j]).rowwise().sum();
  const float overlap = both.sum() + kLeastOverlap * std::min(own.sum(), other.sum()) + kTinyPower;
  return (both * correlation).sum() / overlap;
}

}  // namespace bsssep
