// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <vector>

#include "core/audio.h"
#include "linear/rendition.h"

namespace bsssep {

// Filters with little look-ahead leave errors in proportion to the talkers' levels. While only one
// talker speaks there is something better to hand: their microphone for them, and silence for the
// others. This moves each output towards whichever applies, with no delay of its own.
class SoloMixer {
 public:
  SoloMixer(int rate, int channels);

  // `input` is the input at the time of `output`.
  void mix(AudioView input, const Rendition& rendition, AudioSpan output);
  void restart() { channels_.assign(channels_.size(), {}); }

 private:
  struct Channel {
    float own_power = 0;   // of the output
    float rest_power = 0;  // of the microphone less the output
    float own_gain = 1;
    float rest_gain = 0;
  };

  void mix_chunk(std::span<const float> microphone, float error, Channel& channel,
                 std::span<float> output) const;

  int chunk_;    // samples between new gains
  float decay_;  // of the powers, per sample, in nepers
  std::vector<Channel> channels_;
};

}  // namespace bsssep
