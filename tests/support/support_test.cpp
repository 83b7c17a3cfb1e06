// SPDX-License-Identifier: LGPL-2.1-or-later

// Every measured result rests on these tools, so they are checked against closed forms.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/measure.h"
#include "support/speech.h"

namespace bsssep::test {
namespace {

TEST(Room, DirectSoundArrivesOnTimeAndFallsWithDistance) {
  const double metres = 100 * kSpeedOfSound / 16000;
  const Signal response =
      impulse_response({.reverberation_seconds = 0}, {1, 1, 1}, {1 + metres, 1, 1}, 16000);
  EXPECT_EQ(std::max_element(response.begin(), response.end()) - response.begin(), 100);
  EXPECT_NEAR(std::sqrt(energy(response)), 1 / metres, 0.01);
}

TEST(Room, DecaysInAboutItsReverberationTime) {
  const Signal response =
      impulse_response({.reverberation_seconds = 0.3}, {1, 2, 1}, {4, 3, 1.5}, 16000);
  const auto level = [&](int from) {
    return 20 * std::log10(rms(std::span(response).subspan(from, 800)));
  };
  EXPECT_NEAR(level(400) - level(2000), 20, 6);  // over a third of that time
}

TEST(Measure, FindsEachSourceAmongSpareOutputs) {
  const Scene scene = recorded_scene(array_layout(2, 3), 2);
  Channels outputs = {scene.images[1][2], scene.mixture[0], scene.images[0][1]};
  scale(outputs[0], 0.9);
  scale(outputs[2], 0.99);
  const Score result = score(scene, outputs);
  EXPECT_EQ(result.outputs, (std::vector{2, 0}));
  EXPECT_NEAR(result.mean, 30, 0.01);
  EXPECT_NEAR(result.worst, 20, 0.01);
  EXPECT_NEAR(unseparated_sdr(scene, 0), 0, 4);
}

TEST(Speech, DependsOnlyOnItsSeed) {
  EXPECT_EQ(synthetic_speech(8000, 1, 5), synthetic_speech(8000, 1, 5));
  EXPECT_LT(sdr(synthetic_speech(8000, 1, 5), synthetic_speech(8000, 1, 6)), -2);
}

}  // namespace
}  // namespace bsssep::test
