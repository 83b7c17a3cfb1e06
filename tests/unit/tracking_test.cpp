// SPDX-License-Identifier: LGPL-2.1-or-later

// Who is on which output, as talkers come, go and move.

#include "unit/scenes.h"

namespace bsssep::test {
namespace {

Separated count_and_separate(const Scene& scene, double latency) {
  Settings settings = settings_for(scene, latency);
  settings.sources = 0;
  return separate(scene.mixture, settings);
}

// The outputs that are not spare, after checking that the others are silent.
int sounding(const Separated& separated, double from, double to) {
  int count = 0;
  for (std::size_t k = 0; k < separated.outputs.size(); ++k) {
    if (separated.reports[k].spare) {
      EXPECT_EQ(energy(between(separated.outputs[k], from, to)), 0) << k;
    } else {
      ++count;
    }
  }
  return count;
}

// Talker 1 is silent in `pause`, while talker 0 goes on. Checks that both are back at once.
void expect_return_after(Period pause, const Scene& scene, double latency) {
  const Channels outputs = separate(scene, latency);
  const Score before = score(scene, outputs, {pause.from_seconds - 4, pause.from_seconds});
  const Score after = score(scene, outputs, {pause.to_seconds, pause.to_seconds + 3});
  EXPECT_EQ(after.outputs, before.outputs);
  EXPECT_GT(after.worst, std::max(kClearly, before.worst - 6));
}

using Seats = FileAndLive;
FOR_FILE_AND_LIVE(Seats);

TEST_P(Seats, CloseMicrophonesKeepTheirNumbersWhoeverSpeaksFirst) {
  for (const int first : {1, 2}) {
    Channels speech = talkers(3, 14);
    for (int k = 0; k < 3; ++k) silence(speech[k], kRate, 0, 2 * ((k + 3 - first) % 3));
    const Scene scene = record(close_layout(3), speech, kRate);
    const Channels outputs = separate(scene, latency());
    for (int k = 0; k < 3; ++k) EXPECT_GT(source_sdr(scene, k, outputs[k], settled(4)), 15) << k;
    EXPECT_GT(source_sdr(scene, first, outputs[first], {0, 2}), kClearly);
  }
}

TEST(Order, TheSameSeatsGiveTheSameOrderWhoeverSitsThere) {
  Channels speech = talkers(3, 10);
  std::vector<std::vector<int>> orders;
  for (int turn = 0; turn < 3; ++turn) {
    const Scene scene = record(array_layout(3, 4), speech, kRate);
    orders.push_back(score(scene, separate(scene, kFileLatency)).outputs);
    std::rotate(speech.begin(), speech.begin() + 1, speech.end());
  }
  EXPECT_EQ(orders, std::vector(3, orders[0]));
}

TEST_P(Seats, APauseOfMinutesLosesNobody) {
  Channels speech = talkers(2, 136);
  silence(speech[1], kRate, 12, 132);
  expect_return_after({12, 132}, record(array_layout(2, 2), speech, kRate), latency());
}

TEST_P(Seats, SteadyNoiseErasesNothing) {
  Channels speech = talkers(2, 86);
  for (Signal& talker : speech) silence(talker, kRate, 12, 82);
  speech.push_back(white_noise(speech[0].size(), 1));
  scale(speech[2], kSpeechRms / 20);
  Layout layout = array_layout(2, 2);
  layout.seats.push_back({0.5, 4, 2.5});
  Scene scene = record(layout, speech, kRate);
  scene.images.pop_back();  // the fan is no talker
  expect_return_after({12, 82}, scene, latency());
}

TEST(Live, AColdStartIsNeverWorseThanTheMicrophoneAndSoonBetter) {
  const Channels outputs = separate(duet(), kLiveLatency);
  const auto unseparated = [](Period period) {
    return (unseparated_sdr(duet(), 0, period) + unseparated_sdr(duet(), 1, period)) / 2;
  };
  for (const Period period : {Period{0, 1}, {1, 2}}) {
    EXPECT_GT(score(duet(), outputs, period).mean, unseparated(period) - 1) << period.from_seconds;
  }
  const Score early = score(duet(), outputs, {2.5, 4.5});
  const Score late = score(duet(), outputs, {8, 12});
  EXPECT_GT(early.mean, 6);
  EXPECT_GT(late.mean, early.mean);
  EXPECT_EQ(late.outputs, early.outputs);
}

TEST(Live, ALateJoinerTakesTheNextOutput) {
  for (const int late : {0, 1}) {
    Channels speech = talkers(2, 18);
    silence(speech[late], kRate, 0, 10);
    const Scene scene = record(array_layout(2, 2), speech, kRate);
    const Channels outputs = separate(scene, kLiveLatency);
    EXPECT_GT(source_sdr(scene, 1 - late, outputs[0], {2, 10}), 15) << late;
    EXPECT_GT(source_sdr(scene, 1 - late, outputs[0], {13}), kClearly) << late;
    EXPECT_GT(source_sdr(scene, late, outputs[1], {13}), kClearly) << late;
  }
}

TEST(Live, AChangeOfSeatIsRelearnedInFiveSecondsOnTheSameOutput) {
  Channels speech = talkers(2, 22);
  speech.push_back(speech[1]);
  silence(speech[1], kRate, 12, 22);
  silence(speech[2], kRate, 0, 12);
  Layout layout = array_layout(2, 2);
  layout.seats.push_back(array_layout(4, 2).seats[2]);
  Scene scene = record(layout, speech, kRate);
  for (int m = 0; m < 2; ++m) add(scene.images[1][m], scene.images[2][m]);
  scene.images.pop_back();
  const Channels outputs = separate(scene, kLiveLatency);
  const Score after = score(scene, outputs, {17});
  EXPECT_EQ(after.outputs, score(scene, outputs, {6, 12}).outputs);
  EXPECT_GT(after.worst, kClearly);
}

TEST(Live, ResetForgetsAndADrainDoesNot) {
  const Signal input = interleave(duet().mixture);
  Driver driver(settings_for(duet(), kLiveLatency));
  const auto play = [&] {
    driver.push(input);
    driver.finish();
    return driver.take();
  };
  const double cold = score(duet(), play(), {0, 1}).mean;
  EXPECT_GT(score(duet(), play(), {0, 1}).mean, cold + kClearly);
  driver.separator().reset();
  const Channels again = play();
  EXPECT_NEAR(score(duet(), again, {0, 1}).mean, cold, 1);
  EXPECT_GT(score(duet(), again, {5}).worst, kClearly);
}

using Counting = FileAndLive;
FOR_FILE_AND_LIVE(Counting);

TEST_P(Counting, OneTalkerComesOutOnceAndWhole) {
  const Scene scene = recorded_scene(array_layout(1, 6), 12);
  const Separated separated = count_and_separate(scene, latency());
  EXPECT_EQ(sounding(separated, 0, 12), 1);
  EXPECT_GT(source_sdr(scene, 0, separated.outputs[0]), 20);
}

TEST_P(Counting, FindsEveryoneAndLosesLittleAgainstBeingTold) {
  for (const int sources : {2, 3}) {
    const Scene scene = recorded_scene(array_layout(sources, 6), 14);
    const Separated separated = count_and_separate(scene, latency());
    EXPECT_EQ(sounding(separated, 10, 14), sources);
    EXPECT_GT(score(scene, separated.outputs, settled(2)).mean,
              score(scene, separate(scene, latency()), settled(2)).mean - 2)
        << sources;
  }
}

TEST_P(Counting, AQuietTalkerWhoSpeaksBrieflyComesOut) {
  Channels speech = talkers(3, 24);
  scale(speech[1], 0.3);
  silence(speech[1], kRate, 0, 14);
  silence(speech[1], kRate, 19, 24);
  const Scene scene = record(array_layout(3, 6), speech, kRate);
  const Channels outputs = count_and_separate(scene, latency()).outputs;
  const Period period = {live() ? 17.0 : 14.0, 19};
  EXPECT_GT(score(scene, outputs, period).sdrs[1], unseparated_sdr(scene, 1, period) + 12);
}

TEST_P(Counting, ANewcomerMovesNobody) {
  const double arrival = live() ? 10 : 35;
  Channels speech = talkers(3, arrival + 12);
  silence(speech[0], kRate, 0, arrival);
  Scene scene = record(array_layout(3, 4), speech, kRate);
  const Channels outputs = count_and_separate(scene, latency()).outputs;
  const Score after = score(scene, outputs, settled(arrival));
  EXPECT_GT(after.worst, kClearly);
  EXPECT_EQ(after.outputs[0], 2);
  for (const int s : {1, 2}) {
    EXPECT_GT(source_sdr(scene, s, outputs[after.outputs[s]], {5, arrival}), kClearly) << s;
  }
}

TEST_P(Seats, AzimuthsAreWithinFiveDegrees) {
  Layout layout = array_layout(3, 4);
  layout.room.reverberation_seconds = 0.3;
  const Scene scene = recorded_scene(layout, 12);
  Settings settings = settings_for(scene, latency());
  settings.positions = layout.microphones;
  const Separated separated = separate(scene.mixture, settings);
  const Score result = score(scene, separated.outputs, settled());
  for (int s = 0; s < 3; ++s) {
    const std::optional<float> azimuth = separated.reports[result.outputs[s]].azimuth;
    ASSERT_TRUE(azimuth);
    EXPECT_NEAR(std::remainder(*azimuth - seat_degrees(s, 3), 360), 0, 5) << s;
  }
}

}  // namespace
}  // namespace bsssep::test
