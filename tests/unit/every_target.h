// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "core/bins.h"
#include "core/workers.h"
#include "support/signals.h"

namespace bsssep::test {

// Runs a test once for each instruction set that the build and the machine share.
class EveryTarget : public testing::TestWithParam<std::int64_t> {
 protected:
  EveryTarget() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~EveryTarget() override { hwy::SetSupportedTargetsForTest(0); }

  const Workers workers_{2};
};

#define ON_EVERY_TARGET(suite)                                                              \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
                           [](const auto& target) { return hwy::TargetName(target.param); })

// Gaussian, and zero in the padding.
inline ComplexBins random_bins(int bins, int rows, int columns, unsigned seed) {
  const Signal noise = white_noise(std::size_t{2} * bins * rows * columns, seed);
  ComplexBins matrices(bins, rows, columns);
  matrices.set_zero();
  for (int i = 0; i < bins * rows * columns; ++i) {
    matrices.set(i % bins, i / bins % rows, i / bins / rows, {noise[2 * i], noise[2 * i + 1]});
  }
  return matrices;
}

}  // namespace bsssep::test
