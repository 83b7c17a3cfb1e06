// SPDX-License-Identifier: LGPL-2.1-or-later
#include "benchmarks/peaks.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/peaks.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

volatile float sink = 0.5F;  // keeps the compiler from knowing or dropping the sums

double keep_multiplying() {
  constexpr int kSums = 12;  // enough that none waits for another
  constexpr int kRounds = 10'000'000;
  const Real factor = all(sink);
  Real sums[kSums];
  for (Real& sum : sums) sum = all(sink);
  for (int round = 0; round < kRounds; ++round) {
    for (Real& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  for (const Real& sum : sums) sink = sum_of_lanes(sum) / (2 * kLanes);
  return 2.0 * kRounds * kSums * kLanes;
}

void keep_reading(std::span<const float> floats) {
  Real sums[4] = {all(0), all(0), all(0), all(0)};
  for (std::size_t i = 0; i < floats.size();) {
    for (Real& sum : sums) sum += load(&floats[std::exchange(i, i + kLanes)]);
  }
  if (sum_of_lanes(sums[0] + sums[1] + sums[2] + sums[3]) < 0) sink = 0;
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(keep_multiplying);
HWY_EXPORT(keep_reading);

double test::multiply_and_add() { return HWY_DYNAMIC_DISPATCH(keep_multiplying)(); }
void test::read_through(std::span<const float> floats) {
  HWY_DYNAMIC_DISPATCH(keep_reading)(floats);
}

}  // namespace bsssep
#endif
