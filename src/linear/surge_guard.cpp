// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/surge_guard.h"

#include <algorithm>

#include "core/eigen_maps.h"

namespace bsssep {
namespace {

constexpr float kChunkSeconds = 0.004F;
constexpr float kDecaySeconds = 0.15F;  // slower than a room's echo, which the filters may outlast
constexpr float kReleaseSeconds = 0.005F;
constexpr float kSurge = 3;

float peak(AudioView audio) {
  float largest = 0;
  for (int channel = 0; channel < audio.channels; ++channel)
    largest = std::max(largest, as_array(audio[channel]).abs().maxCoeff());
  return largest;
}

}  // namespace

SurgeGuard::SurgeGuard(int rate, int lookahead)
    : chunk_(static_cast<int>(kChunkSeconds * rate)),
      decay_(1 / std::max(kDecaySeconds * rate, 2.F * lookahead)),
      release_(1 / (kReleaseSeconds * rate)) {}

void SurgeGuard::protect(AudioView ahead, AudioView input, const Rendition& rendition,
                         AudioSpan output) {
  for (std::int64_t first = 0; first < output.samples; first += chunk_) {
    const std::int64_t count = std::min<std::int64_t>(chunk_, output.samples - first);
    const AudioSpan chunk = output.slice(first, count);
    const float kept = 1 - decay_ * count;
    input_peak_ = std::max(kept * input_peak_, peak(ahead.slice(first, count)));
    output_peak_ = std::max(kept * output_peak_, peak(chunk));
    const bool surge = output_peak_ > kSurge * input_peak_;
    if (!surge && bypass_ == 0) continue;
    const float from = surge ? 1 : bypass_;
    bypass_ = surge ? 1 : std::max(bypass_ - release_ * count, 0.F);
    const auto mix = Eigen::ArrayXf::LinSpaced(count, from, bypass_);
    for (int channel = 0; channel < chunk.channels; ++channel) as_array(chunk[channel]) *= 1 - mix;
    for (std::size_t row = 0; row < rendition.passages.size(); ++row) {
      const Passage& passage = rendition.passages[row];
      as_array(chunk[rendition.filters.channels[row]]) +=
          mix * passage.gain * as_array(input.slice(first, count)[passage.microphone]);
    }
  }
}

}  // namespace bsssep
