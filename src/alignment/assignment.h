// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>
#include <cstdint>

#include "settings.h"

namespace bsssep {

// How well each row goes with each column. Only the top left corner of a given size is used.
using Scores = std::array<std::array<float, kMaxSources>, kMaxSources>;
// The column given to each row.
using Permutation = std::array<std::uint8_t, kMaxSources>;

inline constexpr Permutation kIdentity = {0, 1, 2, 3, 4, 5, 6, 7};

// Quan and Bae's rule: rows choose in order of reliability, their largest score less their second
// largest, and each takes its best free column.
Permutation assign_by_reliability(const Scores& scores, int size);

// The same, then improved until no exchange between two rows raises the total.
Permutation assign_best(const Scores& scores, int size);

}  // namespace bsssep
