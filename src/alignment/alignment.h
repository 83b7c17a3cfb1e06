// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <vector>

#include "alignment/assignment.h"
#include "alignment/power_ratios.h"
#include "core/bins.h"

namespace bsssep {

// Per bin, which of its outputs is source k.
using BinOrders = std::vector<Permutation>;

// Quan and Bae (2014): each bin against the one below it. One wrong link swaps every bin above.
BinOrders align_adjacent(const PowerRatios& ratios);

// The same covariance against centroids (Sawada et al. 2007, 2011): a running one, the global one,
// then ever narrower neighbourhoods. The bins are `bin_hz` apart.
BinOrders align_clustered(const PowerRatios& ratios, double bin_hz);

// Moves row orders[bin][k] of each bin to row k.
template <int kParts>
void reorder_rows(const BinOrders& orders, BinMatrices<kParts>& matrices);
// The same for columns.
void reorder_columns(const BinOrders& orders, RealBins& matrices);

}  // namespace bsssep
