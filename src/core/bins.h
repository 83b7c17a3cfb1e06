// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>

#include "core/aligned.h"

namespace bsssep {

// Frequency bins are stored in blocks of this many, so that SIMD lanes run across bins.
inline constexpr int kBlockBins = 16;

// A rows x columns matrix for every frequency bin, laid out as [block][row][column][part][bin in
// block]. The parts of a complex number are real, then imaginary. The last block is padded.
template <int kParts>
class BinMatrices {
 public:
  static constexpr int kStep = kParts * kBlockBins;  // floats from one entry to the next

  BinMatrices() = default;
  // The contents are unset.
  BinMatrices(int bins, int rows, int columns)
      : bins_(bins), rows_(rows), columns_(columns), data_(blocks() * block_size()) {}

  [[nodiscard]] int bins() const { return bins_; }
  [[nodiscard]] int blocks() const { return divide_up(bins_, kBlockBins); }
  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  // Floats from one block to the next.
  [[nodiscard]] std::size_t block_size() const {
    return static_cast<std::size_t>(rows_) * columns_ * kStep;
  }
  void set_zero() { std::ranges::fill(data_, 0.F); }

  // The first part of an entry. The rest of the block's bins follow it.
  float* at(int bin, int row = 0, int column = 0) { return &data_[offset(bin, row, column)]; }
  [[nodiscard]] const float* at(int bin, int row = 0, int column = 0) const {
    return &data_[offset(bin, row, column)];
  }

  [[nodiscard]] std::complex<float> get(int bin, int row, int column) const requires(kParts == 2) {
    const float* entry = at(bin, row, column);
    return {entry[0], entry[kBlockBins]};
  }
  void set(int bin, int row, int column, std::complex<float> value) requires(kParts == 2) {
    float* entry = at(bin, row, column);
    entry[0] = value.real();
    entry[kBlockBins] = value.imag();
  }

 private:
  [[nodiscard]] std::size_t offset(std::size_t bin, std::size_t row, std::size_t column) const {
    return bin / kBlockBins * block_size() + (row * columns_ + column) * kStep + bin % kBlockBins;
  }

  int bins_ = 0;
  int rows_ = 0;
  int columns_ = 0;
  Floats data_;
};

using RealBins = BinMatrices<1>;
using ComplexBins = BinMatrices<2>;
// Rows are frames and columns are channels.
using Spectrogram = ComplexBins;

// The bins of `all` nearest to 0, step, 2 step, ..., `count` of them.
ComplexBins select_bins(const ComplexBins& all, double step, int count);

}  // namespace bsssep
