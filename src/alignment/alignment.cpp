// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alignment/alignment.h"

#include <algorithm>
#include <cmath>

namespace bsssep {
namespace {

Permutation match(const PowerRatios& ratios, const Floats& centroid, int bin) {
  return assign_best(ratios.covariance(centroid.data(), bin), ratios.sources());
}

// Walks from `start` to the end of the spectrum in `direction`, against a centroid of the bins
// just passed.
void follow(const PowerRatios& ratios, int start, int direction, BinOrders& orders) {
  const float decay = 1 - 1 / std::max(2.F, ratios.bins() / 80);
  Floats centroid = ratios.zeros();
  ratios.accumulate(start, orders[start], 1, decay, centroid.data());
  for (int bin = start + direction; bin >= 0 && bin < ratios.bins(); bin += direction) {
    orders[bin] = match(ratios, centroid, bin);
    ratios.accumulate(bin, orders[bin], 1, decay, centroid.data());
  }
}

// Matches each bin with the sum of the others within `reach`. Returns how many changed.
int match_neighbours(const PowerRatios& ratios, int reach, BinOrders& orders) {
  Floats centroid = ratios.zeros();
  const auto add = [&](int bin, float gain) {
    if (bin >= 0 && bin < ratios.bins())
      ratios.accumulate(bin, orders[bin], gain, 1, centroid.data());
  };
  for (int bin = 0; bin < reach; ++bin) add(bin, 1);
  int changes = 0;
  for (int bin = 0; bin < ratios.bins(); ++bin) {
    add(bin + reach, 1);
    add(bin, -1);
    const Permutation order = match(ratios, centroid, bin);
    changes += order != orders[bin] ? 1 : 0;
    orders[bin] = order;
    add(bin, 1);
    add(bin - reach, -1);
  }
  return changes;
}

void settle(const PowerRatios& ratios, int reach, int passes, BinOrders& orders) {
  for (int pass = 0; pass < passes; ++pass) {
    if (match_neighbours(ratios, reach, orders) <= ratios.bins() * 0.01) break;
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

BinOrders align_clustered(const PowerRatios& ratios) {
  BinOrders orders(ratios.bins(), kIdentity);
  const int start = ratios.bins() / 8;
  follow(ratios, start, +1, orders);
  follow(ratios, start, -1, orders);
  settle(ratios, ratios.bins(), 5, orders);
  for (int reach = ratios.bins() / 16; reach >= std::max<int>(3, ratios.bins() / 512); reach /= 2)
    settle(ratios, reach, 2, orders);
  return orders;
}

void reorder_rows(const BinOrders& orders, ComplexBins& matrices) {
  const int row_parts = 2 * matrices.columns();
  for (int bin = 0; bin < matrices.bins(); ++bin) {
    if (orders[bin] == kIdentity) continue;
    for (int part = 0; part < row_parts; ++part) {
      permute(orders[bin], matrices.rows(), row_parts * kBlockBins,
              matrices.at(bin) + part * kBlockBins);
    }
  }
}

void reorder_columns(const BinOrders& orders, RealBins& matrices) {
  for (int bin = 0; bin < matrices.bins(); ++bin) {
    if (orders[bin] == kIdentity) continue;
    for (int row = 0; row < matrices.rows(); ++row) {
      permute(orders[bin], matrices.columns(), RealBins::kStep, matrices.at(bin, row));
    }
  }
}

}  // namespace bsssep
