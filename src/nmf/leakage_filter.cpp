// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/leakage_filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nmf/leakage_filter.cpp"
#include <hwy/foreach_target.h>

#include "nmf/leakage-inl.h"
#include "nmf/packed-inl.h"
#include "nmf/step-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

constexpr float kRestFloor = 1e-3F;  // of the mean power in a bin of what an output lacks

// One E step gives each source the detail that its low-rank variance lacks: with gain w and leakage
// b, its posterior power is w^2 p + w b. The gain is then formed again from that.
void wiener_gains(const PowerObservation& observation, Caution caution, Tile& tile, RealBins& gains,
                  RealBins& posteriors) {
  const Moments& moments = observation.powers();
  const int count = moments.channels;
  for (int lane = 0; lane < kBlockBins; lane += kLanes) {
    const int bin = tile.bin + lane;
    const Real floor = load(moments.floors.at(bin));
    for (int n = 0; n < count; ++n) {
      Real leakage[kMaxSources];
      load_entries(observation.leakage().at(bin, n), count, leakage);
      const float* powers = moments.values.at(bin, tile.first);
      float* gain_at = gains.at(bin, tile.first, n);
      float* posterior_at = posteriors.at(bin, tile.first, n);
      for (int t = 0; t < tile.frames; ++t) {
        const int row = t * count * kBlockBins;
        const Real leaked =
            leaked_power(leakage, powers + row, count, floor) * all(caution.overestimate);
        const Real power = load(powers + row + n * kBlockBins);
        const Real variance = hn::MulAdd(power, all(caution.surely_own),
                                         load(tile.variance(n) + t * kBlockBins + lane));
        const Real gain = variance / (variance + leaked);
        const Real posterior = gain * hn::MulAdd(gain, power, leaked);
        store(posterior / (posterior + leaked), gain_at + row);
        store(posterior + all(kLeastFactor), posterior_at + row);
      }
    }
  }
}

// Fits rest(t) ~ sum_k weights[k] powers(t, k) in the Itakura-Saito sense, for what the linear
// filter left out of source `own`. That is mostly the other sources.
template <class Count>
HWY_INLINE void explain_rest(const Real* rest, const float* powers, int rows, Count count, int own,
                             Real* weights) {
  constexpr int kIterations = 3;
  constexpr float kOwnStart = 0.005F;
  Real mean = all(kLeastFactor);
  for (int t = 0; t < rows; ++t) mean = hn::MulAdd(rest[t], all(1.F / rows), mean);
  const Real scale = reciprocal(mean);
  Real total = all(0);
  for (int i = 0; i < rows * count; ++i) total += load(powers + i * kBlockBins);
  for (int k = 0; k < count; ++k) weights[k] = all((k == own ? kOwnStart : 1) * rows) / total;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    Real rises[kMaxSources];
    Real falls[kMaxSources];
    for (int k = 0; k < count; ++k) rises[k] = falls[k] = all(0);
    const float* row = powers;
    for (int t = 0; t < rows; ++t, row += count * kBlockBins) {
      const Real fall = reciprocal(leaked_power(weights, row, count, all(kRestFloor)));
      const Real rise = hn::MulAdd(rest[t], scale, all(kRestFloor)) * fall * fall;
      for (int k = 0; k < count; ++k) {
        rises[k] = hn::MulAdd(rise, load(row + k * kBlockBins), rises[k]);
        falls[k] = hn::MulAdd(fall, load(row + k * kBlockBins), falls[k]);
      }
    }
    for (int k = 0; k < count; ++k) weights[k] *= step_ratio(rises[k], falls[k]);
  }
}

// Shares what the estimates lack of their common mixture in proportion to the sources' powers.
void conserve_mixture(const Spectrogram& mixture, const RealBins& powers, int pooled, int bin,
                      Spectrogram& estimates) {
  for (int t = 0; t < estimates.rows(); ++t) {
    Complex lacking = load_complex(mixture.at(bin, t));
    Real total = all(0);
    for (int n = 0; n < estimates.columns(); ++n) {
      lacking = lacking - load_complex(estimates.at(bin, t, n));
      total += load(powers.at(bin, t / pooled, n));
    }
    for (int n = 0; n < estimates.columns(); ++n) {
      float* estimate = estimates.at(bin, t, n);
      const Real share = load(powers.at(bin, t / pooled, n)) / total;
      store(mul_add(lacking, share, load_complex(estimate)), estimate);
    }
  }
}

// s = gain y + share (x - y)
void refine_blocks(const RealBins& gains, const RealBins& powers, int pooled,
                   const Spectrogram& mixtures, Spectrogram& estimates, Tasks& blocks) {
  const int rows = gains.rows();
  const int frames = estimates.rows();
  const bool common = mixtures.columns() == 1;
  const int mixture_step = mixtures.columns() * ComplexBins::kStep;
  RealMatrix scratch(1, rows);
  Real* rest = scratch[0];
  const auto refine = [&](auto count, int bin, int n) HWY_ATTR {
    const float* x = mixtures.at(bin, 0, common ? 0 : n);
    float* y = estimates.at(bin, 0, n);
    const int step = count * ComplexBins::kStep;
    for (int row = 0, t = 0; row < rows; ++row) {
      Real sum = all(0);
      for (const int end = std::min(t + pooled, frames); t < end; ++t) {
        sum += norm(load_complex(x + t * mixture_step) - load_complex(y + t * step));
      }
      rest[row] = sum;
    }
    Real weights[kMaxSources];
    const float* power = powers.at(bin);
    explain_rest(rest, power, rows, count, n, weights);
    const float* gain = gains.at(bin, 0, n);
    for (int row = 0, t = 0; row < rows; ++row, power += count * kBlockBins) {
      const Real share = weights[n] * load(power + n * kBlockBins) /
                         leaked_power(weights, power, count, all(kRestFloor));
      const Real kept = load(gain + row * count * kBlockBins) - share;
      for (const int end = std::min(t + pooled, frames); t < end; ++t) {
        const Complex returned = load_complex(x + t * mixture_step) * share;
        store(mul_add(load_complex(y + t * step), kept, returned), y + t * step);
      }
    }
  };
  while (const auto block = blocks.next()) {
    for (int bin = *block * kBlockBins; bin < (*block + 1) * kBlockBins; bin += kLanes) {
      with_count(estimates.columns(), [&](auto count) HWY_ATTR {
        for (int n = 0; n < count; ++n) refine(count, bin, n);
      });
      if (common) conserve_mixture(mixtures, powers, pooled, bin, estimates);
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(wiener_gains);
HWY_EXPORT(refine_blocks);

LeakageFilter::LeakageFilter(std::span<const Nmf> sources, const PowerObservation& observation,
                             Caution caution, const Workers& workers)
    : pooled_(observation.powers().pooled),
      gains_(observation.leakage().bins(), sources[0].frames(), static_cast<int>(sources.size())),
      powers_(gains_.bins(), gains_.rows(), gains_.columns()) {
  for_each_tile(sources, workers, [&](Tile& tile) {
    HWY_DYNAMIC_DISPATCH(wiener_gains)(observation, caution, tile, gains_, powers_);
  });
}

void LeakageFilter::apply(const Spectrogram& mixtures, Spectrogram& estimates,
                          const Workers& workers) const {
  workers.share(estimates.blocks(), [&](Tasks& blocks) {
    HWY_DYNAMIC_DISPATCH(refine_blocks)(gains_, powers_, pooled_, mixtures, estimates, blocks);
  });
}

}  // namespace bsssep
#endif
