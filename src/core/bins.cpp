// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/bins.h"

namespace bsssep {

ComplexBins select_bins(const ComplexBins& all, int first, int step, int count) {
  ComplexBins some(count, all.rows(), all.columns());
  const int parts = 2 * all.rows() * all.columns();
  for (int bin = 0; bin < some.blocks() * kBlockBins; ++bin) {
    const float* from = all.at(first + std::min(bin, count - 1) * step);
    float* to = some.at(bin);
    for (int part = 0; part < parts; ++part) to[part * kBlockBins] = from[part * kBlockBins];
  }
  return some;
}

}  // namespace bsssep
