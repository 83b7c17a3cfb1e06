// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>
#include <vector>

namespace bsssep::test {

using Signal = std::vector<float>;
using Channels = std::vector<Signal>;  // [channel][sample], all of one length

[[nodiscard]] Signal interleave(const Channels& channels);
[[nodiscard]] Channels deinterleave(std::span<const float> interleaved, int channels);

[[nodiscard]] double energy(std::span<const float> signal);
[[nodiscard]] double rms(std::span<const float> signal);
void scale(Signal& signal, double gain);
// sum += signal, which must not be the longer.
void add(Signal& sum, std::span<const float> signal);
// Makes the samples in [from, to) seconds zero.
void silence(Signal& signal, int rate, double from, double to);

// Gaussian, with unit variance.
[[nodiscard]] Signal white_noise(std::size_t samples, unsigned seed);

// As long as `signal`: the tail is cut off.
[[nodiscard]] Signal convolve(std::span<const float> signal, std::span<const float> response);

}  // namespace bsssep::test
