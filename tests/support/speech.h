// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "support/signals.h"

namespace bsssep::test {

inline constexpr int kRecordedRate = 16000;
inline constexpr int kRecordedTalkers = 3;
// Of every signal made here: -26 dBFS.
inline constexpr double kSpeechRms = 0.05;

// Voiced and unvoiced syllables with pauses between them. Each seed is another talker.
[[nodiscard]] Signal synthetic_speech(int rate, double seconds, unsigned seed);

// Real speech at kRecordedRate from Debian's pocketsphinx-testdata (talkers 0 and 2) and
// codec2-examples (talker 1). The recordings last 24, 10 and 9 s, and then repeat.
[[nodiscard]] Signal recorded_speech(int talker, double seconds);

}  // namespace bsssep::test
