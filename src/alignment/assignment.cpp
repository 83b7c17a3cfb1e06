// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alignment/assignment.h"

#include <algorithm>
#include <limits>

namespace bsssep {
namespace {

constexpr float kLowest = std::numeric_limits<float>::lowest();

// The index of the largest value whose bit in `taken` is clear; sets that bit.
int take_largest(const std::array<float, kMaxSources>& values, int size, unsigned& taken) {
  int best = -1;
  for (int i = 0; i < size; ++i) {
    if ((taken >> i & 1U) == 0 && (best < 0 || values[i] > values[best])) best = i;
  }
  taken |= 1U << best;
  return best;
}

float reliability(const std::array<float, kMaxSources>& row, int size) {
  float largest = row[0];
  float second = kLowest;
  for (int column = 1; column < size; ++column) {
    second = std::max(second, std::min(largest, row[column]));
    largest = std::max(largest, row[column]);
  }
  return largest - second;
}

}  // namespace

Permutation assign_by_reliability(const Scores& scores, int size) {
  std::array<float, kMaxSources> reliabilities{};
  for (int row = 0; row < size; ++row) reliabilities[row] = reliability(scores[row], size);
  Permutation columns = kIdentity;
  unsigned rows_done = 0;
  unsigned columns_taken = 0;
  for (int turn = 0; turn < size; ++turn) {
    const int row = take_largest(reliabilities, size, rows_done);
    columns[row] = take_largest(scores[row], size, columns_taken);
  }
  return columns;
}

Permutation assign_best(const Scores& scores, int size) {
  Permutation columns = size > 2 ? assign_by_reliability(scores, size) : kIdentity;
  for (bool improved = true; improved;) {
    improved = false;
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b < a; ++b) {
        if (scores[a][columns[b]] + scores[b][columns[a]] >
            scores[a][columns[a]] + scores[b][columns[b]]) {
          std::swap(columns[a], columns[b]);
          improved = true;
        }
      }
    }
  }
  return columns;
}

}  // namespace bsssep
