// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/drift_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <vector>

#include "core/bin_block.h"

namespace bsssep {
namespace {

// A source is the sum of a part from each clock's microphones: y = sum_c u_c. A drift d_c adds
// -i omega t d_c u_c to it. These are the normal equations for the least weighted power of y.
class DriftEquations {
 public:
  DriftEquations(std::span<const double> seconds, const Eigen::ArrayXi& clocks)
      : seconds_(seconds),
        clocks_(clocks),
        count_(clocks.maxCoeff() + 1),
        parts_(seconds.size() * count_),
        sources_(seconds.size()),
        weights_(seconds.size()),
        curvature_(Eigen::MatrixXd::Zero(count_, count_)),
        slope_(Eigen::VectorXd::Zero(count_)) {}

  // Adds one source in one block of bins.
  void add(const SparseBins& bins, const Demixing& demixing, int bin, int source) {
    const double centre = separate(bins.mixture, demixing, bin, source);
    const BinBlock::Part frequencies = angular_frequencies(bin, bins.bin_hz);
    for (std::size_t t = 0; t < seconds_.size(); ++t) {
      const BinBlock::Part turn = frequencies * static_cast<float>(seconds_[t] - centre);
      const BinBlock* parts = &parts_[t * count_];
      for (int c = 1; c < count_; ++c) {
        const BinBlock weighed = parts[c].conjugate() * (turn * weights_[t]);
        slope_[c] += (weighed * sources_[t]).im.sum();
        for (int d = 1; d <= c; ++d) curvature_(c, d) += ((weighed * parts[d]).re * turn).sum();
      }
    }
  }

  [[nodiscard]] Eigen::ArrayXd solve() const {
    Eigen::MatrixXd damped = curvature_;
    damped.diagonal().array() += 1e-4 * curvature_.diagonal().mean() + 1e-30;
    return Eigen::VectorXd(damped.llt().solve(slope_));
  }

 private:
  // Fills in the frames. Returns the time about which to turn the parts: the demixing already suits
  // the middle of the pauses, and would follow any common turn.
  double separate(const Spectrogram& mixture, const Demixing& demixing, int bin, int source) {
    constexpr float kFloor = 1e-3F;  // of the source's mean power
    double moment = 0;
    double mass = 1e-30;
    for (int t = 0; t < mixture.rows(); ++t) {
      BinBlock* parts = &parts_[t * count_];
      std::fill_n(parts, count_, BinBlock{});
      for (int m = 0; m < mixture.columns(); ++m) {
        parts[clocks_[m]] += BinBlock::load(demixing.unmixing.at(bin, source, m)) *
                             BinBlock::load(mixture.at(bin, t, m));
      }
      sources_[t] = {};
      for (int c = 0; c < count_; ++c) sources_[t] += parts[c];
      weights_[t] = 1 / (sources_[t].power().mean() + kFloor);
      for (int c = 1; c < count_; ++c) {
        const double power = weights_[t] * parts[c].power().sum();
        moment += power * seconds_[t];
        mass += power;
      }
    }
    return moment / mass;
  }

  std::span<const double> seconds_;
  const Eigen::ArrayXi& clocks_;
  int count_;
  std::vector<BinBlock> parts_;    // frames x clocks
  std::vector<BinBlock> sources_;  // per frame, as is the next
  std::vector<float> weights_;
  Eigen::MatrixXd curvature_;  // the lower half
  Eigen::VectorXd slope_;
};

}  // namespace

Eigen::ArrayXd fit_drift(const SparseBins& bins, const Demixing& demixing,
                         std::span<const double> seconds, const Eigen::ArrayXi& clocks) {
  constexpr double kLowestHz = 150;
  constexpr double kHighestHz = 3000;
  const int end = std::min(bins.mixture.bins(), static_cast<int>(kHighestHz / bins.bin_hz));
  DriftEquations equations(seconds, clocks);
  for (int bin = round_up(static_cast<int>(kLowestHz / bins.bin_hz), kBlockBins); bin < end;
       bin += kBlockBins) {
    for (int k = 0; k < demixing.sources(); ++k) equations.add(bins, demixing, bin, k);
  }
  // The demixing and the weights were fitted to the drift as it is, which hides about half of it.
  constexpr double kOverstep = 1.6;
  return kOverstep * equations.solve();
}

}  // namespace bsssep
