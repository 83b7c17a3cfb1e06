// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/solo_mixer.h"

#include <algorithm>

#include "core/eigen_maps.h"

namespace bsssep {
namespace {

constexpr float kChunkSeconds = 0.004F;
constexpr float kMemorySeconds = 0.06F;

// From 1 to 0 as `power` rises through `error`, the level at which it would be mere leakage.
float is_leakage(float power, float error) {
  const float ratio = std::min(power / (error + 1e-30F), 1e6F);
  return 1 / (1 + ratio * ratio);
}

}  // namespace

SoloMixer::SoloMixer(int rate, int channels)
    : chunk_(static_cast<int>(kChunkSeconds * rate)),
      decay_(1 / (kMemorySeconds * rate)),
      channels_(channels) {}

void SoloMixer::mix(AudioView input, const Rendition& rendition, AudioSpan output) {
  for (std::size_t row = 0; row < rendition.passages.size(); ++row) {
    const Passage& passage = rendition.passages[row];
    const int channel = rendition.filters.channels[row];
    if (passage.error == 0) {
      channels_[channel] = {};
      continue;
    }
    for (std::int64_t first = 0; first < output.samples; first += chunk_) {
      const std::int64_t count = std::min<std::int64_t>(chunk_, output.samples - first);
      mix_chunk(input[passage.microphone].subspan(first, count), passage.error, channels_[channel],
                output[channel].subspan(first, count));
    }
  }
}

void SoloMixer::mix_chunk(std::span<const float> microphone, float error, Channel& channel,
                          std::span<float> output) const {
  auto own = as_array(output);
  const auto rest = as_array(microphone) - own;
  const float kept = 1 - decay_ * own.size();
  channel.own_power = kept * channel.own_power + own.square().sum();
  channel.rest_power = kept * channel.rest_power + rest.square().sum();
  const float own_gain = 1 - is_leakage(channel.own_power, error * channel.rest_power);
  const float rest_gain = is_leakage(channel.rest_power, error * channel.own_power);
  own = own * Eigen::ArrayXf::LinSpaced(own.size(), std::exchange(channel.own_gain, own_gain),
                                        own_gain) +
        rest * Eigen::ArrayXf::LinSpaced(own.size(), std::exchange(channel.rest_gain, rest_gain),
                                         rest_gain);
}

}  // namespace bsssep
