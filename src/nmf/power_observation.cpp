// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/power_observation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nmf/power_observation.cpp"
#include <hwy/foreach_target.h>

#include "nmf/leakage-inl.h"
#include "nmf/packed-inl.h"
#include "nmf/step-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// With variance u and power p, the log-likelihood -log(u) - p / u rises by p / u^2 and falls by
// 1 / u. Sums for the leakage are kept if `rises` and `falls` are given.
void differentiate_powers(const Moments& moments, const RealBins& leakage, Tile& tile,
                          RealBins* rises, RealBins* falls) {
  with_count(moments.channels, [&](auto count) HWY_ATTR {
    const int end = tile.frames * kBlockBins;
    for (int lane = 0; lane < kBlockBins; lane += kLanes) {
      const int bin = tile.bin + lane;
      const Real floor = load(moments.floors.at(bin));
      for (int n = 0; n < count; ++n) {
        Real gains[kMaxSources];
        Real rise_sums[kMaxSources];
        Real fall_sums[kMaxSources];
        load_entries(leakage.at(bin, n), count, gains);
        for (int k = 0; k < count; ++k) {
          const bool continued = rises != nullptr && tile.first > 0;
          rise_sums[k] = continued ? load(rises->at(bin, n, k)) : all(0);
          fall_sums[k] = continued ? load(falls->at(bin, n, k)) : all(0);
        }
        const float* powers = moments.values.at(bin, tile.first);
        const float* variance = tile.variance(n);
        float* rise_plane = tile.rise(n);
        float* fall_plane = tile.fall(n);
        for (int i = lane; i < end; i += kBlockBins, powers += count * kBlockBins) {
          const Real fall =
              reciprocal(leaked_power(gains, powers, count, floor + load(variance + i)));
          const Real rise = load(powers + n * kBlockBins) * fall * fall;
          store(rise, rise_plane + i);
          store(fall, fall_plane + i);
          if (rises == nullptr) continue;
          for (int k = 0; k < count; ++k) {
            const Real power = load(powers + k * kBlockBins);
            rise_sums[k] = hn::MulAdd(rise, power, rise_sums[k]);
            fall_sums[k] = hn::MulAdd(fall, power, fall_sums[k]);
          }
        }
        if (rises == nullptr) continue;
        store_entries(rise_sums, count, rises->at(bin, n));
        store_entries(fall_sums, count, falls->at(bin, n));
      }
    }
  });
}

void step_leakage(const RealBins& rises, const RealBins& falls, Band band, RealBins& leakage) {
  const int first = band.first * kBlockBins;
  const int count = (band.end - band.first) * kBlockBins * leakage.rows() * leakage.columns();
  float* gains = leakage.at(first);
  for (int i = 0; i < count; i += kLanes) {
    const Real ratio = step_ratio(load(rises.at(first) + i), load(falls.at(first) + i));
    store(load(gains + i) * ratio, gains + i);
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(differentiate_powers);
HWY_EXPORT(step_leakage);

PowerObservation::PowerObservation(const Moments& powers, float leakage)
    : powers_(powers),
      leakage_(powers.values.bins(), powers.channels, powers.channels),
      rise_(leakage_.bins(), powers.channels, powers.channels),
      fall_(leakage_.bins(), powers.channels, powers.channels) {
  for (int bin = 0; bin < leakage_.bins(); bin += kBlockBins) {
    for (int n = 0; n < powers.channels; ++n) {
      for (int k = 0; k < powers.channels; ++k) {
        std::fill_n(leakage_.at(bin, n, k), kBlockBins, n == k ? 0 : leakage);
      }
    }
  }
}

void PowerObservation::differentiate(Tile& tile, bool gather) {
  HWY_DYNAMIC_DISPATCH(differentiate_powers)
  (powers_, leakage_, tile, gather ? &rise_ : nullptr, gather ? &fall_ : nullptr);
}

void PowerObservation::adapt(Band band, const Workers& /*workers*/) {
  HWY_DYNAMIC_DISPATCH(step_leakage)(rise_, fall_, band, leakage_);
}

std::vector<Nmf> PowerObservation::random_sources(int components) const {
  std::vector<Nmf> sources;
  sources.reserve(powers_.channels);
  for (int n = 0; n < powers_.channels; ++n) {
    sources.push_back(Nmf::random(powers_.means, n, components, powers_.values.rows(), n));
  }
  return sources;
}

}  // namespace bsssep
#endif
