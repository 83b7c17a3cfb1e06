// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>

#include "core/bins.h"

namespace bsssep {

// One entry of a block of ComplexBins, for work that is too light to need a kernel.
struct BinBlock {
  using Part = Eigen::Array<float, kBlockBins, 1>;

  // `entry` is from ComplexBins::at().
  static BinBlock load(const float* entry) {
    return {Part::Map(entry), Part::Map(entry + kBlockBins)};
  }
  void store(float* entry) const {
    Part::Map(entry) = re;
    Part::Map(entry + kBlockBins) = im;
  }

  [[nodiscard]] BinBlock conjugate() const { return {re, -im}; }
  [[nodiscard]] Part power() const { return re.square() + im.square(); }
  // phase_of() each bin.
  [[nodiscard]] BinBlock phase() const {
    const Part size = re.abs() + im.abs() + 1e-30F;  // Squaring could overflow.
    const BinBlock scaled{re / size, im / size};
    return scaled * (scaled.power() + 1e-20F).rsqrt();
  }
  BinBlock operator*(const Part& gain) const { return {re * gain, im * gain}; }
  BinBlock operator*(const BinBlock& other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  void operator+=(const BinBlock& other) {
    re += other.re;
    im += other.im;
  }

  Part re = Part::Zero();
  Part im = Part::Zero();
};

// x_channel conj(x_other) in one frame.
inline BinBlock cross_power(const Spectrogram& mixture, int bin, int frame, int channel,
                            int other) {
  return BinBlock::load(mixture.at(bin, frame, channel)) *
         BinBlock::load(mixture.at(bin, frame, other)).conjugate();
}

// The frequencies of the block that begins at `bin`, in radians a second.
inline BinBlock::Part angular_frequencies(int bin, double bin_hz) {
  return BinBlock::Part::LinSpaced(bin, bin + kBlockBins - 1) *
         static_cast<float>(2 * EIGEN_PI * bin_hz);
}

}  // namespace bsssep
