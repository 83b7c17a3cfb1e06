// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/bins.h"

#include <array>
#include <cmath>

namespace bsssep {

ComplexBins select_bins(const ComplexBins& all, double step, int count) {
  ComplexBins some(count, all.rows(), all.columns());
  const int parts = 2 * all.rows() * all.columns();
  for (int bin = 0; bin < count; bin += kBlockBins) {
    std::array<const float*, kBlockBins> from{};
    for (int lane = 0; lane < kBlockBins; ++lane)
      from[lane] = all.at(static_cast<int>(std::lrint(std::min(bin + lane, count - 1) * step)));
    float* to = some.at(bin);
    for (int offset = 0; offset < parts * kBlockBins; offset += kBlockBins) {
      for (int lane = 0; lane < kBlockBins; ++lane) to[offset + lane] = from[lane][offset];
    }
  }
  return some;
}

}  // namespace bsssep
