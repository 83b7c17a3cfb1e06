// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/driver.h"
#include "support/measure.h"
#include "support/speech.h"

namespace bsssep::test {

inline constexpr int kRate = kRecordedRate;
// An SDR in dB at which a listener calls a talker separated. The microphones give about 0.
inline constexpr double kClearly = 8;

// Runs a test for files and live.
class FileAndLive : public testing::TestWithParam<double> {
 protected:
  [[nodiscard]] static double latency() { return GetParam(); }
  [[nodiscard]] static bool live() { return latency() == kLiveLatency; }
  // Live, the first seconds go to learning.
  [[nodiscard]] static Period settled(double start = 0) { return {start + (live() ? 5 : 0)}; }
};

#define FOR_FILE_AND_LIVE(suite)                            \
  INSTANTIATE_TEST_SUITE_P(                                 \
      , suite, testing::Values(kFileLatency, kLiveLatency), \
      [](const auto& latency) { return latency.index == 0 ? "File" : "Live"; })

// Real speech, one channel for each talker.
inline Channels talkers(int count, double seconds) {
  Channels speech(count);
  for (int k = 0; k < count; ++k) speech[k] = recorded_speech(k, seconds);
  return speech;
}

// Two talkers at two microphones of an array, for 12 s.
inline const Scene& duet() {
  static const Scene kScene = recorded_scene(array_layout(2, 2), 12);
  return kScene;
}

inline std::span<const float> between(const Signal& signal, double from, double to) {
  return std::span(signal).subspan(std::lround(from * kRate), std::lround((to - from) * kRate));
}

inline Signal sum_of(const Channels& signals) {
  Signal sum(signals.front().size());
  for (const Signal& signal : signals) add(sum, signal);
  return sum;
}

}  // namespace bsssep::test
