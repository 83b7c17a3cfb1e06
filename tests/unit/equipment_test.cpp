// SPDX-License-Identifier: LGPL-2.1-or-later

// Recordings with the faults of real equipment, against the same recording without them.

#include <numbers>
#include <numeric>

#include "unit/scenes.h"

namespace bsssep::test {
namespace {

using std::numbers::pi;

constexpr double kSeconds = 14;
// How many dB worse still counts as "about as well".
constexpr double kAbout = 3;

// Two talkers at the first `microphones` of a ring of three.
Scene meeting(int microphones) {
  static const Scene kScene = recorded_scene(array_layout(2, 3), kSeconds);
  Scene scene = kScene;
  scene.mixture.resize(microphones);
  for (Channels& image : scene.images) image.resize(microphones);
  return scene;
}

// Changes one microphone, in the recording and in the truth about it.
template <class Change>
void alter(Scene& scene, int microphone, const Change& change) {
  change(scene.mixture[microphone]);
  for (Channels& image : scene.images) change(image[microphone]);
}

template <class Change>
Scene altered(Scene scene, const Change& change) {
  for (int m = 0; m < std::ssize(scene.mixture); ++m) alter(scene, m, change);
  return scene;
}

// A windowed sinc that passes what is below `cutoff` cycles a sample, centred `delay` samples in.
Signal low_pass(double cutoff, double delay, int half_width) {
  Signal taps(2 * half_width + 1);
  for (int i = 0; i < std::ssize(taps); ++i) {
    const double x = i - delay + 1e-9;
    const double window = std::cos(pi / 2 * x / (half_width + 1));
    taps[i] = std::sin(2 * pi * cutoff * x) / (pi * x) * std::pow(window, 4);
  }
  return taps;
}

class Equipment : public FileAndLive {
 protected:
  static double result(const Scene& scene, Period period = settled()) {
    return score(scene, separate(scene, latency()), period).mean;
  }

  // The bar for a faulty recording of which this many microphones are sound.
  static double about_as_well(int microphones, Period period = settled()) {
    // Beyond 20 dB, differences are of no account.
    return std::min(result(meeting(microphones), period), 20 + kAbout) - kAbout;
  }

  // For a fault that is added to the sound: it may pass through, but the talkers must not suffer.
  // Scores what remains of the outputs after `remove`, which is linear and takes the fault out.
  template <class Remove>
  static double result_without(const Scene& scene, const Remove& remove) {
    Channels outputs = separate(scene, latency());
    for (Signal& output : outputs) remove(output);
    return score(altered(scene, remove), outputs, settled()).mean;
  }

  static void expect_no_worse_than_the_input(const Scene& scene) {
    const Score separated = score(scene, separate(scene, latency()), settled());
    for (int s = 0; s < 2; ++s) EXPECT_GT(separated.sdrs[s], unseparated_sdr(scene, s, settled()));
  }
};
FOR_FILE_AND_LIVE(Equipment);

TEST_P(Equipment, AnyRate) {
  const double usual = result(synthetic_scene(array_layout(2, 2), kRate, 10));
  for (const int rate : {8000, 11025, 44100, 192000}) {
    const Scene scene = synthetic_scene(array_layout(2, 2), rate, 10);
    // This speech hisses up to half the rate, and filters are coarser above 8 kHz.
    EXPECT_GT(result(scene), usual - kAbout - (rate > 48000 ? 1 : 0)) << rate;
  }
}

TEST_P(Equipment, AnyLevel) {
  const double clean = result(meeting(2));
  for (const double dbfs : {-80, 0}) {
    const double gain = std::pow(10, dbfs / 20) / rms(meeting(2).mixture[0]);
    EXPECT_NEAR(result(altered(meeting(2), [&](Signal& s) { scale(s, gain); })), clean, 1) << dbfs;
  }
}

TEST_P(Equipment, Clipping) {
  Scene scene = meeting(2);
  const auto limit = static_cast<float>(2 * rms(scene.mixture[0]));
  for (Signal& channel : scene.mixture) {
    for (float& sample : channel) sample = std::clamp(sample, -limit, limit);
  }
  expect_no_worse_than_the_input(scene);
}

TEST_P(Equipment, NarrowBandInAWideStream) {
  for (const double hz : {4000, 8000}) {
    const Signal filter = low_pass(0.95 * hz / (3 * kRate), 200, 200);
    Scene scene = altered(meeting(2), [&](Signal& signal) {
      Signal stuffed(3 * signal.size());
      for (std::size_t n = 0; n < signal.size(); ++n) stuffed[3 * n] = 3 * signal[n];
      signal = convolve(stuffed, filter);
    });
    scene.rate *= 3;
    EXPECT_GT(result(scene), about_as_well(2)) << hz;
  }
}

TEST_P(Equipment, ADeadChannel) {
  Scene scene = meeting(2);
  scene.mixture.insert(scene.mixture.begin(), Signal(scene.mixture[0].size()));
  EXPECT_GT(result(scene), about_as_well(2));
}

TEST_P(Equipment, ADoubledChannel) {
  Scene scene = meeting(2);
  scene.mixture.insert(scene.mixture.begin(), Signal(scene.mixture[0]));
  EXPECT_GT(result(scene), about_as_well(2));
}

TEST_P(Equipment, MonoSavedAsStereoPassesThrough) {
  const Signal mono = meeting(1).mixture[0];
  Settings settings = settings_for(meeting(2), latency());
  for (const int sources : {0, 2}) {
    settings.sources = sources;
    const Channels outputs = separate({mono, mono}, settings).outputs;
    EXPECT_GT(sdr(mono, outputs[0]), 25) << sources;
    EXPECT_LE(energy(outputs[1]), energy(mono) * 1.01) << sources;
  }
}

TEST_P(Equipment, ReversedPolarity) {
  Scene scene = meeting(2);
  alter(scene, 1, [](Signal& signal) { scale(signal, -1); });
  EXPECT_GT(result(scene), about_as_well(2));
}

TEST_P(Equipment, ThirtyDecibelsLessGain) {
  Scene scene = meeting(2);
  alter(scene, 0, [](Signal& signal) { scale(signal, 0.0316); });
  EXPECT_GT(result(scene), about_as_well(2));
}

TEST_P(Equipment, AMicrophoneUnpluggedMidway) {
  Scene scene = meeting(3);
  silence(scene.mixture[2], kRate, 6, kSeconds);
  EXPECT_GT(result(scene, settled(6)), about_as_well(2, settled(6)) - kAbout);
}

TEST_P(Equipment, AMicrophonePluggedInMidway) {
  Scene scene = meeting(3);
  silence(scene.mixture[2], kRate, 0, 6);
  EXPECT_GT(result(scene), about_as_well(2) - kAbout);
}

TEST_P(Equipment, DcOffset) {
  Scene scene = meeting(2);
  for (int m = 0; m < 2; ++m)
    add(scene.mixture[m], Signal(scene.mixture[m].size(), 0.2F - 0.3F * m));
  Signal high_pass = low_pass(40.0 / kRate, 1000, 1000);
  scale(high_pass, -1);
  high_pass[1000] += 1;
  EXPECT_GT(result_without(scene, [&](Signal& s) { s = convolve(s, high_pass); }),
            about_as_well(2));
}

TEST_P(Equipment, MainsHum) {
  Scene scene = meeting(2);
  for (int m = 0; m < 2; ++m) {
    for (int n = 0; n < std::ssize(scene.mixture[m]); ++n) {
      const double phase = 2 * pi * 50 * n / kRate + m;
      scene.mixture[m][n] += kSpeechRms * (std::sin(phase) + 0.3 * std::sin(3 * phase)) / (1 + m);
    }
  }
  Signal comb(kRate / 50 + 1);
  comb.front() = 1;
  comb.back() = -1;
  EXPECT_GT(result_without(scene, [&](Signal& s) { s = convolve(s, comb); }), about_as_well(2));
}

TEST_P(Equipment, LongDigitalSilence) {
  constexpr int kGap = 70;
  for (const int at : {0, 7}) {
    const Scene scene = altered(meeting(2), [&](Signal& signal) {
      signal.insert(signal.begin() + at * kRate, kGap * kRate, 0);
    });
    const double from = at > 0 ? at : settled().from_seconds;
    EXPECT_GT(result(scene, {kGap + from}), about_as_well(2, {from})) << at;
  }
}

TEST_P(Equipment, ADoorSlam) {
  Scene scene = meeting(2);
  Layout layout = array_layout(1, 3);
  layout.seats = {{0.2, 4, 1}};
  Signal slam = white_noise(scene.mixture[0].size(), 1);
  for (int n = 0; n < std::ssize(slam); ++n) {
    const double since = 1.0 * n / kRate - 6;
    slam[n] *= since < 0 || since > 1 ? 0 : 60 * kSpeechRms * std::exp(-since / 0.03);
  }
  const Scene door = record(layout, {slam}, kRate);
  for (int m = 0; m < 2; ++m) add(scene.mixture[m], door.images[0][m]);
  EXPECT_GT(result(scene, {7}), about_as_well(2, {7}));
}

TEST_P(Equipment, NanAndInfinityAreMutedAndEraseNothing) {
  Scene scene = meeting(2);
  std::fill_n(&scene.mixture[0][6 * kRate], kRate / 100, NAN);
  scene.mixture[1][7 * kRate] = -INFINITY;
  const Channels outputs = separate(scene, latency());
  for (const Signal& output : outputs) {
    EXPECT_TRUE(std::isfinite(energy(output)));
    EXPECT_EQ(energy(between(output, 6, 6.01)), 0);
    EXPECT_EQ(output[7 * kRate], 0);
  }
  EXPECT_GT(score(scene, outputs, {7.5}).mean, about_as_well(2, {7.5}));
}

TEST_P(Equipment, ACleanTrackThatLeaksIntoAMicrophone) {
  for (const double delay : {0.0, 0.05, 0.2}) {
    Channels speech = talkers(2, 20);
    const Signal track = speech[1];
    speech[1].insert(speech[1].begin(), std::lround(delay * kRate), 0);
    speech[1].resize(track.size());
    const Scene room = record(array_layout(2, 1), speech, kRate);
    const Channels outputs =
        separate({room.mixture[0], track}, settings_for(duet(), latency())).outputs;
    EXPECT_GT(source_sdr(room, 0, outputs[0], settled(3)), 12) << delay;
    const double from = live() ? 5 : 0;
    EXPECT_GT(sdr(between(track, from, 20), between(outputs[1], from, 20)), 25) << delay;
  }
}

// Makes a microphone's clock run slow by `ppm`, or fast if that is negative.
void slow_down(Scene& scene, int microphone, double ppm) {
  constexpr int kHalfWidth = 24;
  constexpr int kStep = 100;  // samples over which the drift is too small to matter
  alter(scene, microphone, [&](Signal& signal) {
    Signal even(signal.size() + 4 * kStep);
    std::ranges::copy(signal, even.begin() + 2 * kStep);
    for (int first = 0; first < std::ssize(signal); first += kStep) {
      const double lag = 1e-6 * ppm * first;
      const Signal taps = low_pass(0.5, kHalfWidth + lag - std::floor(lag), kHalfWidth);
      const float* in = &even[2 * kStep + first + kHalfWidth - std::lround(std::floor(lag))];
      for (int n = 0; n < kStep; ++n)
        signal[first + n] =
            std::inner_product(taps.rbegin(), taps.rend(), in + n - 2 * kHalfWidth, 0.F);
    }
  });
}

TEST_P(Equipment, RecordersWhoseClocksDiffer) {
  Scene scene = recorded_scene(close_layout(2), 24);
  const double one_clock = result(scene);
  slow_down(scene, 1, 50);
  const Score separated = score(scene, separate(scene, latency()), settled());
  for (int s = 0; s < 2; ++s) EXPECT_GT(separated.sdrs[s], unseparated_sdr(scene, s, settled()));
  EXPECT_GT(separated.mean, one_clock - kAbout);
}

TEST_P(Equipment, ClocksThatDifferWithinAnArray) {
  for (const auto& ppm : {std::array{0, 0, 20}, {0, -60, 30}}) {
    Scene scene = meeting(3);
    for (int m = 1; m < 3; ++m) slow_down(scene, m, ppm[m]);
    // Live, a channel that has run ahead has used up some of the look-ahead.
    EXPECT_GT(result(scene, settled(3)), about_as_well(3, settled(3)) - (live() ? kAbout + 1 : 0))
        << ppm[2];
  }
}

}  // namespace
}  // namespace bsssep::test
