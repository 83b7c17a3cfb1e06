// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/audio.h"

#include <algorithm>

#include "core/eigen_maps.h"
#include "core/pages.h"

namespace bsssep {
namespace {

// Queues that hold half a minute stand nearly empty much of the time. The pages of the longest go
// back to the system in steps of this many samples.
constexpr std::int64_t kPagingStep = 1 << 16;

// For shorter ones, as at 16 kHz, the page faults would cost more than the memory is worth.
constexpr std::int64_t kLeastPagedSamples = 3 << 19;

bool is_paged(std::int64_t stride) { return stride >= kLeastPagedSamples; }

void release(AudioSpan unused) {
  if (!is_paged(unused.stride)) return;
  for (int channel = 0; channel < unused.channels; ++channel)
    release_pages(unused[channel].data(), unused[channel].size_bytes());
}

}  // namespace

void copy(AudioView from, AudioSpan to) {
  for (int channel = 0; channel < from.channels; ++channel) {
    std::ranges::copy(from[channel], to[channel].begin());
  }
}

void silence(AudioSpan audio) {
  for (int channel = 0; channel < audio.channels; ++channel) std::ranges::fill(audio[channel], 0.F);
}

void fill_with_offsets(AudioView from, AudioSpan to) {
  for (int channel = 0; channel < from.channels; ++channel)
    as_array(to[channel]) = as_array(from[channel]).mean();
}

Audio::Audio(int channels, std::int64_t samples) : channels_(channels) { silence(extend(samples)); }

void Audio::reserve(std::int64_t samples) {
  // Slack of a quarter keeps the cost of moving samples to the front proportional to throughput.
  const std::int64_t stride = (samples + samples / 4 + 15) / 16 * 16;
  if (stride <= stride_) return;
  Floats data(channels_ * stride);
  // Both ends of every channel would keep a huge page resident.
  if (is_paged(stride)) avoid_huge_pages(data.data(), data.size() * sizeof(float));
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
    release({data_.data() + needed, channels_, stride_ - needed, stride_});
    end_ -= std::exchange(begin_, 0);
  }
  end_ += samples;
  return span().slice(held, samples);
}

void Audio::drop_front(std::int64_t samples) {
  const bool stepped = (begin_ + samples) / kPagingStep > begin_ / kPagingStep;
  begin_ += samples;
  if (stepped) release({data_.data(), channels_, begin_, stride_});
  if (begin_ == end_) clear();
}

}  // namespace bsssep
