// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <span>

#include "core/aligned.h"

namespace bsssep {

// Planar samples that someone else owns.
template <class Sample>
struct PlanarSpan {
  Sample* data = nullptr;
  int channels = 0;
  std::int64_t samples = 0;
  std::int64_t stride = 0;  // from one channel to the next

  std::span<Sample> operator[](int channel) const {
    return {data + channel * stride, static_cast<std::size_t>(samples)};
  }
  [[nodiscard]] PlanarSpan slice(std::int64_t first, std::int64_t count) const {
    return {data + first, channels, count, stride};
  }
  // `count` channels, `step` apart.
  [[nodiscard]] PlanarSpan select(int first, int count, int step = 1) const {
    return {data + first * stride, count, samples, stride * step};
  }
  operator PlanarSpan<const Sample>() const { return {data, channels, samples, stride}; }
};
using AudioView = PlanarSpan<const float>;
using AudioSpan = PlanarSpan<float>;

void copy(AudioView from, AudioSpan to);
void silence(AudioSpan audio);
// Sets each channel of `to` to the mean of that of `from`: its DC offset.
void fill_with_offsets(AudioView from, AudioSpan to);

// Planar samples, first in and first out, always contiguous. It allocates only to pass its largest
// size so far.
class Audio {
 public:
  explicit Audio(int channels = 0) : channels_(channels) {}
  // Starts with `samples` of silence.
  Audio(int channels, std::int64_t samples);

  [[nodiscard]] int channels() const { return channels_; }
  [[nodiscard]] std::int64_t samples() const { return end_ - begin_; }
  [[nodiscard]] AudioView view() const {
    return {data_.data() + begin_, channels_, samples(), stride_};
  }
  [[nodiscard]] AudioSpan span() { return {data_.data() + begin_, channels_, samples(), stride_}; }

  void reserve(std::int64_t samples);
  // Adds uninitialised samples at the end and returns them.
  AudioSpan extend(std::int64_t samples);
  void append(AudioView audio) { copy(audio, extend(audio.samples)); }
  void drop_front(std::int64_t samples);
  void drop_back(std::int64_t samples) { end_ -= samples; }
  void clear() { begin_ = end_ = 0; }

 private:
  int channels_;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  std::int64_t stride_ = 0;
  Floats data_;
};

}  // namespace bsssep
