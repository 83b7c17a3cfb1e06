// SPDX-License-Identifier: LGPL-2.1-or-later

// What a Separator makes of talkers who sit still and all speak.

#include <chrono>
#include <random>
#include <thread>

#include "unit/scenes.h"

namespace bsssep::test {
namespace {

class Sizes : public testing::TestWithParam<std::pair<int, int>> {};
INSTANTIATE_TEST_SUITE_P(, Sizes,
                         testing::Values(std::pair(2, 2), std::pair(3, 3), std::pair(4, 4),
                                         std::pair(2, 5), std::pair(3, 16), std::pair(6, 8),
                                         std::pair(2, 32)),
                         [](const auto& size) {
                           return std::to_string(size.param.first) + "Of" +
                                  std::to_string(size.param.second);
                         });

TEST_P(Sizes, EveryTalkerIsSeparated) {
  const auto [sources, microphones] = GetParam();
  Layout layout = array_layout(sources, microphones);
  layout.microphones = ring({2.8, 2.3, 1.2}, 0.2, microphones);
  const Scene scene = synthetic_scene(layout, 8000, 20);
  const Score result = score(scene, separate(scene, kFileLatency));
  EXPECT_GT(result.worst, kClearly);
  EXPECT_GT(result.mean, sources <= 4 ? 15 : 10);
}

TEST(Method, EachOfEightTalkersOnEightMicrophonesGainsEightDecibels) {
  Layout layout = array_layout(8, 8);
  layout.microphones = ring({2.8, 2.3, 1.2}, 0.2, 8);
  const Scene scene = synthetic_scene(layout, 8000, 20);
  const Score result = score(scene, separate(scene, kFileLatency));
  for (int s = 0; s < 8; ++s) EXPECT_GT(result.sdrs[s], unseparated_sdr(scene, s) + 8) << s;
}

TEST(Method, ThePapersWorksAndNeedsItsAlignment) {
  Layout layout = array_layout(3, 3);
  layout.room.reverberation_seconds = 0;
  const Scene scene = recorded_scene(layout, 8);
  Settings settings = settings_for(scene, kFileLatency);
  settings.frame_size = 512;
  settings.ica = IcaRule::kNaturalGradient;
  settings.iterations = 1000;
  settings.alignment = Alignment::kAdjacent;
  const double aligned = score(scene, separate(scene.mixture, settings).outputs).mean;
  settings.alignment = Alignment::kNone;
  EXPECT_GT(aligned, 12);
  EXPECT_GT(aligned, score(scene, separate(scene.mixture, settings).outputs).mean + 6);
}

// Each head moves to and fro along a line of 6 cm, in a few seconds.
Scene swaying_scene(int microphones, double seconds) {
  constexpr int kReach = 3;  // centimetres
  const Channels speech = talkers(2, seconds);
  Scene scene;
  for (int place = -kReach; place <= kReach; ++place) {
    Layout layout = array_layout(2, microphones);
    Channels part = speech;
    for (int k = 0; k < 2; ++k) {
      layout.seats[k] = around(layout.seats[k], 0.01 * place, 70 * k);
      for (int n = 0; n < std::ssize(part[k]); ++n) {
        const double head = kReach * std::sin((0.8 + 0.3 * k) * n / kRate);
        part[k][n] *= static_cast<float>(std::max(1 - std::abs(head - place), 0.0));
      }
    }
    const Scene there = record(layout, part, kRate);
    if (place == -kReach) {
      scene = there;
      continue;
    }
    for (int m = 0; m < microphones; ++m) {
      add(scene.mixture[m], there.mixture[m]);
      for (int k = 0; k < 2; ++k) add(scene.images[k][m], there.images[k][m]);
    }
  }
  return scene;
}

TEST(Method, TalkersWhoSwayAreSeparatedAtHighFrequenciesToo) {
  Scene scene = swaying_scene(4, 16);
  Channels outputs = separate(scene, kFileLatency);
  EXPECT_GT(score(scene, outputs).worst, kClearly);
  const Signal treble = {1, 0, -1};
  for (Signal& output : outputs) output = convolve(output, treble);
  for (Channels& image : scene.images) {
    for (Signal& heard : image) heard = convolve(heard, treble);
  }
  EXPECT_GT(score(scene, outputs).mean, 6);
}

TEST(Method, ARecordingThatIsCutOffInMidWordEndsWithoutAThump) {
  Layout layout = array_layout(3, 3);
  layout.room.reverberation_seconds = 0;
  layout.noise_db = -100;
  for (const double seconds : {6.0, 6.3, 6.6, 6.9}) {
    const Scene scene = recorded_scene(layout, seconds);
    EXPECT_GT(score(scene, separate(scene, kFileLatency), {seconds - 0.1}).mean, 12) << seconds;
  }
}

TEST(Method, ShortFramesSeparateTheLowestNotesToo) {
  Layout layout = array_layout(2, 2);
  layout.room.reverberation_seconds = 0;
  layout.microphones = ring({2.8, 2.3, 1.2}, 0.2, 2);
  const Scene scene = recorded_scene(layout, 8);
  Settings settings = settings_for(scene, kFileLatency);
  settings.frame_size = 128;
  EXPECT_GT(score(scene, separate(scene.mixture, settings).outputs).worst, kClearly);
}

TEST(Method, MoreLatencyIsNotWorse) {
  const Scene other = recorded_scene(array_layout(3, 4, 1), 12);
  double best = 0;
  for (const double latency : {0.002, 0.01, 0.04, 0.25, 2.0, 30.0}) {
    double mean = 0;
    for (const Scene* scene : {&duet(), &other}) {
      mean += score(*scene, separate(*scene, latency), {4}).mean / 2;
    }
    EXPECT_GT(mean, std::max(kClearly, best - 0.5)) << latency;
    best = std::max(best, mean);
  }
}

TEST(Method, OnlyTheListedMicrophonesCountAndTheReferenceIsWhereSourcesAreHeard) {
  Settings settings = settings_for(duet(), kFileLatency);
  settings.channels = 3;
  settings.microphones = {2, 0};
  settings.reference = 2;
  const Signal playback = white_noise(duet().mixture[0].size(), 1);
  const Channels outputs =
      separate({duet().mixture[0], playback, duet().mixture[1]}, settings).outputs;
  const Score result = score(duet(), outputs);
  for (int s = 0; s < 2; ++s) EXPECT_GT(sdr(duet().images[s][1], outputs[result.outputs[s]]), 15);
}

using Streams = FileAndLive;
FOR_FILE_AND_LIVE(Streams);

TEST_P(Streams, ThreadsAndBufferSizesChangeNothingAndNoMoreThanTheLatencyIsHeld) {
  const Scene scene = recorded_scene(array_layout(2, 3), 7);
  Settings settings = settings_for(scene, live() ? latency() : 3);
  const Channels expected = separate(scene.mixture, settings).outputs;
  const Signal input = interleave(scene.mixture);
  std::mt19937 random(1);
  for (const int threads : {2, 5}) {
    settings.threads = threads;
    Driver driver(settings);
    for (std::span rest(input); !rest.empty();) {
      const std::size_t frames = 1 + random() % (random() % 8 == 0 ? 9000 : 100);
      const std::size_t samples = std::min(3 * frames, rest.size());
      driver.push(rest.first(samples));
      rest = rest.subspan(samples);
      ASSERT_LE(driver.held(), settings.latency);
    }
    driver.finish();
    EXPECT_TRUE(driver.take() == expected) << threads;
  }
}

TEST_P(Streams, NothingLaterThanTheLatencyMatters) {
  constexpr double kChange = 7;
  const Settings settings = settings_for(duet(), live() ? latency() : 2);
  Channels changed = duet().mixture;
  silence(changed[0], kRate, kChange, 12);
  const Signal first = separate(duet().mixture, settings).outputs[0];
  const Signal second = separate(changed, settings).outputs[0];
  const auto parting = std::ranges::mismatch(first, second).in1 - first.begin();
  EXPECT_GE(parting, kChange * kRate - settings.latency);
  EXPECT_LT(parting, std::ssize(first));
}

TEST_P(Streams, ImagesSumToTheInput) {
  const Scene scene = recorded_scene(array_layout(2, 3), 10);
  Settings settings = settings_for(scene, latency());
  settings.output = Output::kImage;
  const Channels outputs = separate(scene.mixture, settings).outputs;
  EXPECT_GT(sdr(interleave(scene.mixture), sum_of(outputs)), 60);
  const Channels at_last = {deinterleave(outputs[0], 3)[2], deinterleave(outputs[1], 3)[2]};
  EXPECT_GT(score(scene, at_last, settled()).worst, kClearly);
}

TEST_P(Streams, SilenceStaysSilent) {
  const Channels silent(2, Signal(3 * kRate));
  EXPECT_TRUE(separate(silent, settings_for(duet(), latency())).outputs == silent);
}

TEST_P(Streams, AClipShorterThanAFrameKeepsItsLengthAndItsSound) {
  for (const std::size_t samples : {1, 50, 700}) {
    const Channels clip = {white_noise(samples, 1), white_noise(samples, 2)};
    const Channels outputs = separate(clip, settings_for(duet(), latency())).outputs;
    for (const Signal& output : outputs) ASSERT_EQ(output.size(), samples);
    const double gain =
        (energy(outputs[0]) + energy(outputs[1])) / (energy(clip[0]) + energy(clip[1]));
    EXPECT_GT(gain, 0.1) << samples;
    EXPECT_LT(gain, 2) << samples;
  }
}

// The power of the third difference, which rises 18 dB an octave.
double treble(std::span<const float> signal) {
  Signal difference = convolve(signal, Signal{1, -3, 3, -1});
  return energy(std::span(difference).subspan(3));
}

TEST_P(Streams, NewFiltersComeInWithoutAClick) {
  // With nothing above 1 kHz in the input, any treble in the output is from a join.
  Signal low_pass = {1};
  low_pass.resize(65);
  for (int i = 0; i < 64; ++i) low_pass = convolve(low_pass, Signal{0.5, 0.5});
  Channels mixture = duet().mixture;
  for (Signal& channel : mixture) channel = convolve(channel, low_pass);
  const Signal second_difference = {1, -2, 1};
  const auto clicks = [&](Signal signal) {
    for (int i = 0; i < 3; ++i) signal = convolve(signal, second_difference);
    double worst = 0;
    for (double t = 0.5; t < 11.5; t += 0.01)
      worst = std::max(worst, treble(between(signal, t, t + 0.02)));
    return worst;
  };
  const double natural = clicks(mixture[0]);
  for (const Signal& output :
       separate(mixture, settings_for(duet(), live() ? latency() : 2)).outputs) {
    EXPECT_LT(clicks(output), 10 * natural);
  }
}

TEST(Realtime, AudioNeverWaitsForTheEstimate) {
  Settings settings = settings_for(duet(), kLiveLatency);
  settings.realtime = true;
  settings.ica = IcaRule::kNaturalGradient;
  settings.iterations = std::numeric_limits<int>::max();
  Driver driver(settings);
  driver.push(interleave(duet().mixture));
  EXPECT_LE(driver.held(), settings.latency);
  EXPECT_GT(score(duet(), (driver.finish(), driver.take())).mean, -1);
}

TEST(Realtime, SeparatesOnceTheEstimateArrives) {
  Settings settings = settings_for(duet(), kLiveLatency);
  settings.realtime = true;
  Driver driver(settings);
  const Signal input = interleave(duet().mixture);
  constexpr std::size_t kBuffer = 2 * kRate / 100;
  double worst = 0;
  // A busy machine only needs more rounds.
  for (int round = 0; round < 30 && worst < kClearly; ++round) {
    for (std::size_t i = 0; i < input.size(); i += kBuffer) {
      driver.push(std::span(input).subspan(i, kBuffer));
      ASSERT_LE(driver.held(), settings.latency);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    driver.finish();
    worst = score(duet(), driver.take(), {6}).worst;
  }
  EXPECT_GT(worst, kClearly);
}

}  // namespace
}  // namespace bsssep::test
