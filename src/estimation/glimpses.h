// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "stft/stft.h"

namespace bsssep {

// A few frames of a second, spread over some audio: enough to tell how its channels lie in time.
struct Glimpses {
  // There are none of less than two seconds.
  Glimpses(AudioView audio, int rate, const Workers& workers);

  std::int64_t samples;  // of the audio
  Stft stft;
  double bin_hz;
  std::vector<std::int64_t> starts;
  Spectrogram mixture;  // up to 4 kHz
};

}  // namespace bsssep
