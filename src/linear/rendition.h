// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "filter/convolver.h"
#include "output_queue.h"
#include "settings.h"
#include "tracking/estimator.h"

namespace bsssep {

// What a signal is made of when it cannot be separated: one microphone, scaled.
struct Passage {
  int microphone = 0;
  float gain = 1;
  float error = 0;  // of the separated signal, as a share of the power; 0 leaves it linear
};

// An estimate, ready to be played.
struct Rendition {
  RoutedFilters filters;          // to channels of the OutputQueue; the other channels are silent
  std::vector<Passage> passages;  // for each of those channels
  std::shared_ptr<const Reports> reports;
};

// The filters for an estimate. They give one rendition for good, or one for each moment if the
// microphones' clocks drift.
class FilterDesign {
 public:
  // How often a rendition goes stale under drift, at most.
  static constexpr int kRenewalsPerSecond = 16;
  // `settings` are complete. A default Estimate gives the microphones as they are.
  FilterDesign(const Estimate& estimate, const Settings& settings, const Partitioning& partitioning,
               const Workers& workers);

  // For the output from `position` on.
  [[nodiscard]] std::unique_ptr<Rendition> rendition(std::int64_t position,
                                                     const Partitioning& partitioning,
                                                     const Workers& workers) const;
  // The position from which that rendition should be replaced by another.
  [[nodiscard]] std::int64_t stale_at(std::int64_t position) const {
    return drift_.size() > 0 ? position + lifetime_ : Estimate::kForever;
  }
  // The position from which a new estimate is needed.
  [[nodiscard]] std::int64_t valid_until() const { return valid_until_; }

 private:
  Rendition without_filters_;
  FirBank bank_;
  std::int64_t position_;
  std::int64_t valid_until_;
  Eigen::ArrayXd drift_;
  int lifetime_;
};

}  // namespace bsssep
