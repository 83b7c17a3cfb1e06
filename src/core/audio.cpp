// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/audio.h"

#include <algorithm>

namespace bsssep {

void copy(AudioView from, AudioSpan to) {
  for (int channel = 0; channel < from.channels; ++channel) {
    std::ranges::copy(from[channel], to[channel].begin());
  }
}

void silence(AudioSpan audio) {
  for (int channel = 0; channel < audio.channels; ++channel) std::ranges::fill(audio[channel], 0.F);
}

Audio::Audio(int channels, std::int64_t samples) : channels_(channels) { silence(extend(samples)); }

void Audio::reserve(std::int64_t samples) {
  // Slack of a quarter keeps the cost of moving samples to the front proportional to throughput.
  const std::int64_t stride = (samples + samples / 4 + 15) / 16 * 16;
  if (stride <= stride_) return;
  Floats data(channels_ * stride);
  copy(view(), {data.data(), channels_, this->samples(), stride});
  data_ = std::move(data);
  stride_ = stride;
  end_ -= std::exchange(begin_, 0);
}

AudioSpan Audio::extend(std::int64_t samples) {
  const std::int64_t held = this->samples();
  if (end_ + samples > stride_) {
    const std::int64_t needed = held + samples;
    if (needed + needed / 8 > stride_) reserve(std::max(needed, 3 * held / 2));
    if (begin_ > 0) copy(view(), {data_.data(), channels_, held, stride_});
    end_ -= std::exchange(begin_, 0);
  }
  end_ += samples;
  return span().slice(held, samples);
}

void Audio::drop_front(std::int64_t samples) {
  begin_ += samples;
  if (begin_ == end_) clear();
}

}  // namespace bsssep
