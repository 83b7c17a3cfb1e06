// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/signals.h"

#include <fftw3.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <functional>
#include <numeric>
#include <random>

namespace bsssep::test {
namespace {

using Spectrum = std::vector<std::complex<float>>;

void run_once(fftwf_plan plan) {
  fftwf_execute(plan);
  fftwf_destroy_plan(plan);
}

Spectrum transform(std::span<const float> signal, int size) {
  Signal padded(signal.begin(), signal.end());
  padded.resize(size);
  Spectrum spectrum(size / 2 + 1);
  run_once(fftwf_plan_dft_r2c_1d(size, padded.data(),
                                 reinterpret_cast<fftwf_complex*>(spectrum.data()), FFTW_ESTIMATE));
  return spectrum;
}

}  // namespace

Signal interleave(const Channels& channels) {
  Signal interleaved;
  interleaved.reserve(channels.size() * channels.front().size());
  for (std::size_t n = 0; n < channels.front().size(); ++n) {
    for (const Signal& channel : channels) interleaved.push_back(channel[n]);
  }
  return interleaved;
}

Channels deinterleave(std::span<const float> interleaved, int channels) {
  Channels result(channels);
  for (std::size_t i = 0; i < interleaved.size(); ++i)
    result[i % channels].push_back(interleaved[i]);
  return result;
}

double energy(std::span<const float> signal) {
  return std::accumulate(signal.begin(), signal.end(), 0.0,
                         [](double sum, double sample) { return sum + sample * sample; });
}

double rms(std::span<const float> signal) {
  return std::sqrt(energy(signal) / static_cast<double>(signal.size()));
}

void scale(Signal& signal, double gain) {
  for (float& sample : signal) sample *= static_cast<float>(gain);
}

void add(Signal& sum, std::span<const float> signal) {
  std::transform(signal.begin(), signal.end(), sum.begin(), sum.begin(), std::plus());
}

void silence(Signal& signal, int rate, double from, double to) {
  const auto at = [&](double seconds) {
    return signal.begin() +
           std::min<std::ptrdiff_t>(std::lround(seconds * rate), std::ssize(signal));
  };
  std::fill(at(from), at(to), 0.0F);
}

Signal white_noise(std::size_t samples, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Signal noise(samples);
  for (float& sample : noise) sample = normal(random);
  return noise;
}

Signal convolve(std::span<const float> signal, std::span<const float> response) {
  const auto size = static_cast<int>(std::bit_ceil(signal.size() + response.size()));
  Spectrum product = transform(signal, size);
  const Spectrum filter = transform(response, size);
  std::transform(product.begin(), product.end(), filter.begin(), product.begin(),
                 std::multiplies());
  Signal result(size);
  run_once(fftwf_plan_dft_c2r_1d(size, reinterpret_cast<fftwf_complex*>(product.data()),
                                 result.data(), FFTW_ESTIMATE));
  result.resize(signal.size());
  scale(result, 1.0 / size);
  return result;
}

}  // namespace bsssep::test
