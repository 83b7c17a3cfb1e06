// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/glimpses.h"

#include <algorithm>

namespace bsssep {

Glimpses::Glimpses(AudioView audio, int rate, const Workers& workers)
    : samples(audio.samples),
      stft(fast_fft_size(rate)),
      bin_hz(static_cast<double>(rate) / stft.frame_size()) {
  constexpr double kHighestHz = 4000;
  constexpr int kMostFrames = 12;
  const int frame_size = stft.frame_size();
  if (audio.samples < 2 * frame_size) return;
  const std::int64_t hop = std::max<std::int64_t>(frame_size / 2, audio.samples / kMostFrames);
  for (std::int64_t start = 0; start + frame_size <= audio.samples; start += hop)
    starts.push_back(start);
  mixture = stft.analyse(audio, starts, static_cast<int>(kHighestHz / bin_hz), workers);
}

}  // namespace bsssep
