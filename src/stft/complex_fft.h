// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <memory>

namespace bsssep {

// An unscaled complex FFT of interleaved floats, from the library that the build chose. Any number
// of threads may use one at once. Input and output are separate arrays aligned as Floats are.
class ComplexFft {
 public:
  explicit ComplexFft(int size);
  ~ComplexFft();

  void forward(const float* in, float* out) const;
  void inverse(const float* in, float* out) const;

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
};

}  // namespace bsssep
