// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <memory>

#include "linear/output_plan.h"

namespace bsssep {

// The filters for an estimate. They give one rendition for good, or one for each moment if the
// microphones' clocks drift.
class FilterDesign {
 public:
  // How often a rendition goes stale under drift, at most.
  static constexpr int kRenewalsPerSecond = 16;
  // `settings` are complete. A default Estimate gives the microphones as they are. The design
  // starts from an `earlier` one, if there is one.
  FilterDesign(const Estimate& estimate, const Settings& settings, const Partitioning& partitioning,
               const Workers& workers, const FilterDesign* earlier = nullptr);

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
  [[nodiscard]] FirBank separate(const Estimate& estimate, const Settings& settings,
                                 const Partitioning& partitioning, const Workers& workers,
                                 const FilterDesign* earlier) const;

  OutputPlan plan_;
  FirBank bank_;
  std::int64_t position_;
  std::int64_t valid_until_;
  Eigen::ArrayXd drift_;
  int lifetime_;
};

}  // namespace bsssep
