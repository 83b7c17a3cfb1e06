// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filter/convolver.h"

#include <numbers>

#include "core/eigen_maps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filter/convolver.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// sums[row] = sum_i filters[row][i] inputs[(first + i) mod size], for a ring of inputs.
void multiply_partitions(const ComplexBins& filters, const ComplexBins& inputs, int first,
                         ComplexBins& sums) {
  constexpr int kStep = ComplexBins::kStep;
  constexpr int kVectors = kBlockBins / kLanes;
  const int count = filters.columns();
  const int before_wrap = std::min(count, inputs.columns() - first);
  for (int bin = 0; bin < filters.bins(); bin += kBlockBins) {
    for (int row = 0; row < filters.rows(); ++row) {
      // The four products are summed apart, so that no sum waits for another.
      Complex by_real[kVectors];
      Complex by_imaginary[kVectors];
      for (int v = 0; v < kVectors; ++v) by_real[v] = by_imaginary[v] = complex_zero();
      const float* filter = filters.at(bin, row);
      const auto add = [&](const float* input, int terms) HWY_ATTR {
        for (int i = 0; i < terms; ++i, filter += kStep, input += kStep) {
          for (int v = 0; v < kVectors; ++v) {
            const Complex h = load_complex(filter + v * kLanes);
            const Complex x = load_complex(input + v * kLanes);
            by_real[v] = mul_add(x, h.re, by_real[v]);
            by_imaginary[v] = mul_add(x, h.im, by_imaginary[v]);
          }
        }
      };
      add(inputs.at(bin, 0, first), before_wrap);
      add(inputs.at(bin), count - before_wrap);
      for (int v = 0; v < kVectors; ++v) {
        store(Complex{by_real[v].re - by_imaginary[v].im, by_real[v].im + by_imaginary[v].re},
              sums.at(bin, row) + v * kLanes);
      }
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(multiply_partitions);

Convolver::Convolver(const Partitioning& partitioning, int microphones, int channels)
    : fade_length_(partitioning.longest_block()), fade_in_(fade_length_), fade_out_(fade_length_) {
  as_array(std::span(fade_in_)) =
      Eigen::ArrayXf::LinSpaced(fade_length_, 0, std::numbers::pi_v<float> / 2).sin().square();
  as_array(std::span(fade_out_)) = 1 - as_array(std::span(fade_in_));
  for (const Partitioning::Level& level : partitioning.levels) {
    const int bins = level.fft.bins();
    const int slots = level.partitions + partitioning.batch - 1;
    levels_.push_back({level.block,
                       slots,
                       {bins, 1, slots * microphones},
                       0,
                       std::vector(partitioning.batch, Scratch{level.fft, {bins, channels, 1}}),
                       Audio(channels, level.block)});
  }
  restart();
}

void Convolver::restart() {
  position_ = 0;
  for (Level& level : levels_) level.inputs.set_zero();
}

// Adds the block of one level that is `age` blocks before its newest, times `gains` if there are
// any.
void Convolver::add_output(int index, int age, const RoutedFilters& filters, const float* gains,
                           AudioSpan output) {
  Level& level = levels_[index];
  auto& [fft, sums] = level.scratch[age];
  const ComplexBins& spectra = filters.spectra[index];
  if (spectra.columns() == 0) return;
  const int microphones = level.inputs.columns() / level.slots;
  HWY_DYNAMIC_DISPATCH(multiply_partitions)
  (spectra, level.inputs, (level.newest + age) % level.slots * microphones, sums);
  const auto block = as_array(std::span(fft.samples() + level.block, level.block));
  for (int row = 0; row < spectra.rows(); ++row) {
    fft.inverse(sums, row, 0);
    auto sum = as_array(output[filters.channels[row]]);
    if (gains == nullptr) {
      sum += block;
    } else {
      sum += block * as_array(std::span(gains, level.block));
    }
  }
}

// Fills `output` with one level's blocks, which end where `input` does.
void Convolver::convolve(int index, AudioView input, const RoutedFilters& filters,
                         const RoutedFilters* fading, AudioSpan output, const Workers& workers) {
  Level& level = levels_[index];
  const int blocks = static_cast<int>(output.samples / level.block);
  const std::int64_t faded = position_ % fade_length_;
  level.newest = (level.newest + level.slots - blocks) % level.slots;
  workers.for_each(blocks, [&](int age) {
    Fft& fft = level.scratch[age].fft;
    const AudioView two_blocks = input.slice(input.samples - (age + 2) * level.block, fft.size());
    for (int m = 0; m < input.channels; ++m) {
      std::ranges::copy(two_blocks[m], fft.samples());
      fft.forward(level.inputs, 0, (level.newest + age) % level.slots * input.channels + m);
    }
  });
  workers.for_each(blocks, [&](int age) {
    const AudioSpan block = output.slice((blocks - 1 - age) * level.block, level.block);
    silence(block);
    add_output(index, age, filters, fading != nullptr ? &fade_in_[faded] : nullptr, block);
    if (fading != nullptr) add_output(index, age, *fading, &fade_out_[faded], block);
  });
}

void Convolver::process(AudioView input, const RoutedFilters& filters, const RoutedFilters* fading,
                        AudioSpan output, const Workers& workers) {
  convolve(0, input, filters, fading, output, workers);
  for (int index = 1; index < std::ssize(levels_); ++index) {
    Level& level = levels_[index];
    const std::int64_t offset = position_ % level.block;
    // The taps of a later level start a block in, so its coming block needs only past input.
    if (offset == 0)
      convolve(index, input.slice(0, history()), filters, fading, level.output.span(), workers);
    const AudioView part = level.output.view().slice(offset, output.samples);
    for (int channel = 0; channel < output.channels; ++channel)
      as_array(output[channel]) += as_array(part[channel]);
  }
  position_ += output.samples;
}

}  // namespace bsssep
#endif
