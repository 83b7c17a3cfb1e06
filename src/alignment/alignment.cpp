// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alignment/alignment.h"

#include <algorithm>

namespace bsssep {
namespace {

Permutation match(const PowerRatios& ratios, const Floats& centroid, int bin) {
  return assign_best(ratios.covariance(centroid.data(), bin), ratios.sources());
}

// Matches the bins from `first` towards `end`, one by one, with a centroid of about the last
// `memory` bins passed. Those before `first`, back to `origin`, are aligned already.
void follow(const PowerRatios& ratios, int origin, int first, int end, int memory,
            BinOrders& orders) {
  const int direction = first > origin ? 1 : -1;
  Floats centroid = ratios.zeros();
  for (int bin = origin; bin != end; bin += direction) {
    if ((bin - first) * direction >= 0) orders[bin] = match(ratios, centroid, bin);
    ratios.accumulate(bin, orders[bin], 1, 1 - 1.F / memory, centroid.data());
  }
}

// Matches each bin below `end` with the sum of the others within `reach`, and with its harmonics.
// Returns how many changed.
int match_neighbours(const PowerRatios& ratios, int end, int reach, BinOrders& orders) {
  constexpr int kHarmonics = 6;
  Floats centroid = ratios.zeros();
  Floats with_harmonics;
  const auto add = [&](int bin, float gain, Floats& sum) {
    if (bin >= 0 && bin < end) ratios.accumulate(bin, orders[bin], gain, 1, sum.data());
  };
  for (int bin = 0; bin < reach; ++bin) add(bin, 1, centroid);
  const float harmonic_weight = 0.2F * std::min(2 * reach, end);
  int changes = 0;
  for (int bin = 0; bin < end; ++bin) {
    add(bin + reach, 1, centroid);
    add(bin, -1, centroid);
    // A voice's lowest harmonics can wander off together. Their multiples hold them.
    const bool low = kHarmonics * bin < end;
    if (low) with_harmonics = centroid;
    for (int harmonic = 2; low && harmonic <= kHarmonics; ++harmonic) {
      const int spread = harmonic / 2;  // a bin's multiple is as many bins wide
      for (const int other : {harmonic * bin - spread, harmonic * bin, harmonic * bin + spread})
        add(other, harmonic_weight / 3, with_harmonics);
    }
    const Permutation order = match(ratios, low ? with_harmonics : centroid, bin);
    changes += order != orders[bin] ? 1 : 0;
    orders[bin] = order;
    add(bin, 1, centroid);
    add(bin - reach, -1, centroid);
  }
  return changes;
}

// Repeats that until under 1 % of the bins change.
void settle(const PowerRatios& ratios, int end, int reach, int most_passes, BinOrders& orders) {
  for (int pass = 0; pass < most_passes; ++pass) {
    if (100 * match_neighbours(ratios, end, reach, orders) <= end) break;
  }
}

void permute(const Permutation& order, int count, int stride, float* values) {
  std::array<float, kMaxSources> moved{};
  for (int k = 0; k < count; ++k) moved[k] = values[order[k] * stride];
  for (int k = 0; k < count; ++k) values[k * stride] = moved[k];
}

}  // namespace

BinOrders align_adjacent(const PowerRatios& ratios) {
  BinOrders orders(ratios.bins(), kIdentity);
  for (int bin = 1; bin < ratios.bins(); ++bin) {
    const Permutation link =
        assign_by_reliability(ratios.covariance(ratios[bin - 1], bin), ratios.sources());
    for (int k = 0; k < ratios.sources(); ++k) orders[bin][k] = link[orders[bin - 1][k]];
  }
  return orders;
}

BinOrders align_clustered(const PowerRatios& ratios, double bin_hz) {
  // Only the voiced range shares one centroid. Hiss above it comes between the vowels, and would
  // pull them the wrong way.
  constexpr double kVoicedHz = 3000;
  constexpr double kStartHz = 1000;
  constexpr double kMemoryHz = 100;
  constexpr int kWidestReachHz = 512;
  constexpr int kNarrowestReachHz = 16;
  const auto bins_in = [&](double hz) {
    return std::clamp(static_cast<int>(hz / bin_hz), 3, ratios.bins());
  };
  const int voiced = bins_in(kVoicedHz);
  const int start = std::min(bins_in(kStartHz), voiced - 1);
  BinOrders orders(ratios.bins(), kIdentity);
  follow(ratios, start, start + 1, voiced, bins_in(kMemoryHz), orders);
  follow(ratios, start, start - 1, -1, bins_in(kMemoryHz), orders);
  settle(ratios, voiced, voiced, 5, orders);
  for (int hz = kWidestReachHz; hz >= kNarrowestReachHz; hz /= 2)
    settle(ratios, voiced, bins_in(hz), 2, orders);
  follow(ratios, voiced / 2, voiced, ratios.bins(), bins_in(kWidestReachHz), orders);
  return orders;
}

template <int kParts>
void reorder_rows(const BinOrders& orders, BinMatrices<kParts>& matrices) {
  const int row_parts = kParts * matrices.columns();
  for (int bin = 0; bin < matrices.bins(); ++bin) {
    if (orders[bin] == kIdentity) continue;
    for (int part = 0; part < row_parts; ++part) {
      permute(orders[bin], matrices.rows(), row_parts * kBlockBins,
              matrices.at(bin) + part * kBlockBins);
    }
  }
}

template void reorder_rows(const BinOrders&, RealBins&);
template void reorder_rows(const BinOrders&, ComplexBins&);

void reorder_columns(const BinOrders& orders, RealBins& matrices) {
  for (int bin = 0; bin < matrices.bins(); ++bin) {
    if (orders[bin] == kIdentity) continue;
    for (int row = 0; row < matrices.rows(); ++row) {
      permute(orders[bin], matrices.columns(), RealBins::kStep, matrices.at(bin, row));
    }
  }
}

}  // namespace bsssep
