// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <memory>

#include "core/bins.h"

namespace bsssep {

// A real FFT of one even size. It has working memory, so each thread needs its own; copies share
// the plan. It is built on a complex FFT of half the size, which FFTW plans twenty times sooner
// than a real one, and whose untangling can write straight into blocks of bins.
class Fft {
 public:
  explicit Fft(int size);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int bins() const { return size_ / 2 + 1; }
  // size() samples: the input of forward(), which keeps them, and the output of inverse().
  float* samples() { return samples_.data() + kMargin; }

  // Transforms samples() into one entry of each bin of `spectra`, which may have only the low bins.
  void forward(ComplexBins& spectra, int row, int column);
  // The reverse, from all bins().
  void inverse(const ComplexBins& spectra, int row, int column);

 private:
  // Floats before and after each array that whole vectors may reach into.
  static constexpr int kMargin = 2 * kBlockBins;
  struct Plan;

  int size_;
  std::shared_ptr<const Plan> plan_;
  Floats samples_;
  Floats packed_;  // the spectrum of even samples + i odd samples
};

// The least size of the form 2^n or 3 * 2^n, which are the quick ones, that is at least `size`.
int fast_fft_size(int size);

}  // namespace bsssep
