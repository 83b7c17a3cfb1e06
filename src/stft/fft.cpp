// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stft/fft.h"

#include <hwy/cache_control.h>

#include <bit>
#include <numbers>

#include "stft/complex_fft.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stft/fft.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// a z[bin] + (1 - a) conj(z[half - bin]), for interleaved z.
HWY_INLINE Complex mix_with_mirror(const float* z, int half, int bin, Complex a) {
  const Complex low = load_interleaved(z + 2 * bin);
  const Complex high = load_interleaved(z + 2 * (half - bin - kLanes + 1));
  const Complex mirror{hn::Reverse(kTag, high.re), hn::Neg(hn::Reverse(kTag, high.im))};
  return mul_add(a, low - mirror, mirror);
}

void untangle(const float* packed, const ComplexBins& twiddles, ComplexBins& spectra, int row,
              int column) {
  const int half = twiddles.bins() - 1;
  // A spectrogram's blocks lie too far apart for the CPU to foresee.
  constexpr int kBlocksAhead = 12;
  const int blocks = spectra.blocks();
  const std::size_t stride = spectra.block_size();
  float* entry = spectra.at(0, row, column);
  const float* twiddle = twiddles.at(0);
  for (int block = 0; block < blocks; ++block, entry += stride, twiddle += ComplexBins::kStep) {
    if (block + kBlocksAhead < blocks) {
      hwy::Prefetch(entry + kBlocksAhead * stride);
      hwy::Prefetch(entry + kBlocksAhead * stride + kBlockBins);
    }
    for (int lane = 0; lane < kBlockBins; lane += kLanes) {
      store(mix_with_mirror(packed, half, block * kBlockBins + lane, load_complex(twiddle + lane)),
            entry + lane);
    }
  }
}

void tangle(const ComplexBins& spectra, int row, int column, const ComplexBins& twiddles,
            float* scratch, float* packed) {
  const int half = twiddles.bins() - 1;
  for (int bin = 0; bin <= half; bin += kLanes) {
    store_interleaved(load_complex(spectra.at(bin, row, column)), scratch + 2 * bin);
  }
  scratch[1] = scratch[2 * half + 1] = 0;  // a real signal's first and last bins are real
  const Real scale = all(1.F / half);
  for (int bin = 0; bin < half; bin += kLanes) {
    const Complex a = conj(load_complex(twiddles.at(bin)));
    store_interleaved(mix_with_mirror(scratch, half, bin, a) * scale, packed + 2 * bin);
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(untangle);
HWY_EXPORT(tangle);

struct Fft::Plan {
  explicit Plan(int size) : half(size / 2), twiddles(size / 2 + 1, 1, 1) {
    twiddles.set_zero();
    const std::complex<double> step = std::polar(1.0, -2 * std::numbers::pi / size);
    std::complex<double> turn(0, -1);
    for (int bin = 0; bin < twiddles.bins(); ++bin, turn *= step) {
      twiddles.set(bin, 0, 0, std::complex<float>((1.0 + turn) / 2.0));
    }
  }

  ComplexFft half;
  ComplexBins twiddles;  // (1 - i exp(-2 pi i bin / size)) / 2
};

Fft::Fft(int size)
    : size_(size),
      plan_(std::make_shared<Plan>(size)),
      samples_(size + 2 * kMargin, 0.F),
      packed_(size + 2 * kMargin, 0.F) {}

void Fft::forward(ComplexBins& spectra, int row, int column) {
  float* packed = packed_.data() + kMargin;
  plan_->half.forward(samples(), packed);
  // The spectrum is periodic. Zeros follow, so that the padding of the last block is zero too.
  std::fill_n(std::copy_n(packed, 2, packed + size_), kMargin - 2, 0.F);
  HWY_DYNAMIC_DISPATCH(untangle)(packed, plan_->twiddles, spectra, row, column);
}

void Fft::inverse(const ComplexBins& spectra, int row, int column) {
  float* packed = packed_.data() + kMargin;
  HWY_DYNAMIC_DISPATCH(tangle)(spectra, row, column, plan_->twiddles, samples(), packed);
  plan_->half.inverse(packed, samples());
}

int fast_fft_size(int size) {
  const int power = static_cast<int>(std::bit_ceil(static_cast<unsigned>(size)));
  return power >= 16 && power / 4 * 3 >= size ? power / 4 * 3 : power;
}

}  // namespace bsssep
#endif
