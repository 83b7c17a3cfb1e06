// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <vector>

namespace bsssep {

// The spectra that a source is made of, on an axis in hertz so that they serve at any sample rate.
struct SourceModel {
  static constexpr int kMaxComponents = 128;
  static constexpr int kMaxBins = 16385;

  [[nodiscard]] int bins() const { return static_cast<int>(patterns.size()) / components; }
  // Throws std::invalid_argument, which says what is wrong, unless it is safe to use.
  void validate() const;

  double bin_hertz = 0;  // bin f lies at f bin_hertz
  int components = 0;
  // [component][bin]: power, weighted by how much the component is used. The overall scale is free.
  std::vector<float> patterns;
};

// The frame length, in samples, at which models are learned and used.
int model_frame_size(int rate);

}  // namespace bsssep
