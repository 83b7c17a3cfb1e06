// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/microphone_reader.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bsssep {
namespace {

constexpr int kChunkFrames = 1024;  // stays in cache while each channel is picked out
// Leaves room for floats on the scale of 16-bit integers, and keeps all powers within range.
constexpr float kLargestSample = 1e5F;

bool is_faulty(float sample) { return !(std::abs(sample) <= kLargestSample); }

}  // namespace

std::vector<int> all_channels(int channels) {
  std::vector<int> all(channels);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

MicrophoneReader::MicrophoneReader(int channels, std::vector<int> microphones)
    : channels_(channels),
      microphones_(std::move(microphones)),
      planar_(static_cast<int>(microphones_.size()), kChunkFrames) {}

AudioView MicrophoneReader::take(std::span<const float>& interleaved) {
  const auto frames =
      static_cast<int>(std::min<std::size_t>(interleaved.size() / channels_, kChunkFrames));
  const AudioSpan audio = planar_.span().slice(0, frames);
  int faulty = 0;
  for (int m = 0; m < audio.channels; ++m) {
    const float* from = &interleaved[microphones_[m]];
    float* to = audio[m].data();
    for (int i = 0, stride = channels_; i < frames; ++i) to[i] = from[i * stride];
    for (int i = 0; i < frames; ++i) faulty += is_faulty(to[i]) ? 1 : 0;
  }
  for (int i = 0; faulty > 0 && i < frames; ++i) {
    if (std::ranges::none_of(microphones_, [&](int channel) {
          return is_faulty(interleaved[i * channels_ + channel]);
        }))
      continue;
    silence(audio.slice(i, 1));
    if (faults_.empty() || faults_.back().end != taken_ + i) faults_.push_back({taken_ + i, 0});
    faults_.back().end = taken_ + i + 1;
  }
  taken_ += frames;
  interleaved = interleaved.subspan(frames * channels_);
  return audio;
}

void MicrophoneReader::mute_faults(std::span<float> interleaved, int channels) const {
  const std::int64_t frames = std::ssize(interleaved) / channels;
  for (const Fault& fault : faults_) {
    const std::int64_t first = std::max<std::int64_t>(fault.first - advanced_, 0);
    if (first >= frames) break;
    std::fill_n(&interleaved[first * channels],
                (std::min(fault.end - advanced_, frames) - first) * channels, 0.F);
  }
}

void MicrophoneReader::advance(std::int64_t frames) {
  advanced_ += frames;
  while (!faults_.empty() && faults_.front().end <= advanced_) faults_.pop_front();
}

}  // namespace bsssep
