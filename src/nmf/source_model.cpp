// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/source_model.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "stft/fft.h"

namespace bsssep {

void SourceModel::validate() const {
  constexpr double kLeastBinHertz = 0.1;
  constexpr double kMostBinHertz = 1000;
  const auto require = [](bool holds, const std::string& fault) {
    if (!holds) throw std::invalid_argument(fault);
  };
  require(components >= 1 && components <= kMaxComponents,
          "it must have 1 to " + std::to_string(kMaxComponents) + " components");
  require(patterns.size() % components == 0, "its components differ in length");
  require(bins() >= 2 && bins() <= kMaxBins,
          "it must have 2 to " + std::to_string(kMaxBins) + " frequency bins");
  require(bin_hertz >= kLeastBinHertz && bin_hertz <= kMostBinHertz,
          "its bins must be 0.1 to 1000 Hz apart");
  require(std::ranges::all_of(patterns, [](float p) { return std::isfinite(p) && p >= 0; }),
          "it has powers that are negative or not finite");
  require(std::ranges::any_of(patterns, [](float p) { return p > 0; }), "it has no power at all");
}

int model_frame_size(int rate) {
  constexpr double kFrameSeconds =
      0.17;  // resolves a bass line's partials, and still follows drums
  return fast_fft_size(static_cast<int>(kFrameSeconds * rate));
}

}  // namespace bsssep
