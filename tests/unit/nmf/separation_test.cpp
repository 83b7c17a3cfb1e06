// SPDX-License-Identifier: LGPL-2.1-or-later

// What NMF-EM achieves, measured through the Separator.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "nmf/model_learner.h"
#include "support/driver.h"
#include "support/measure.h"
#include "support/song.h"
#include "support/speech.h"
#include "unit/every_target.h"

namespace bsssep::test {
namespace {

constexpr int kRate = 8000;

Settings nmf_settings(const Scene& scene, double latency_seconds = kFileLatency) {
  Settings settings = settings_for(scene, latency_seconds);
  settings.refinement = Refinement::kAuto;
  return settings;
}

Channels outputs_of(const Channels& mixture, const Settings& settings) {
  return separate(mixture, settings).outputs;
}

std::shared_ptr<const SourceModel> learn(const Signal& solo, int rate) {
  ModelLearner learner(rate, 1);
  learner.push(solo);
  const std::optional<SourceModel> model = learner.finish(12, 0, Workers(1));
  return model ? std::make_shared<SourceModel>(*model) : nullptr;
}

// Models from another take than any that is separated.
Settings with_models(Settings settings, int count = 3) {
  static const std::array models = {learn(stem(kVoice, kRate, 12, 9), kRate),
                                    learn(stem(kDrums, kRate, 12, 9), kRate),
                                    learn(stem(kKeys, kRate, 12, 9), kRate)};
  for (int k = 0; k < count; ++k) settings.per_source[k].model = models.at(k);
  return settings;
}

const Scene& song() {
  static const Scene scene = panned_song(kRate, 8, 0);
  return scene;
}

Layout echoing_layout(int talkers) {
  Layout layout = array_layout(talkers, talkers);
  layout.room.reverberation_seconds = 0.5;
  return layout;
}

// Each speaks for 3 s in turn, and half a second into the next one's turn.
Scene conversation(const Layout& layout, double seconds) {
  const int talkers = static_cast<int>(layout.seats.size());
  Channels speech;
  for (int k = 0; k < talkers; ++k) {
    speech.push_back(recorded_speech(k, seconds));
    // A recording's offset would be most of the error.
    const double offset = std::reduce(speech[k].begin(), speech[k].end(), 0.0) / speech[k].size();
    add(speech[k], Signal(speech[k].size(), static_cast<float>(-offset)));
    for (int turn = 0; 3 * turn < seconds; ++turn) {
      if (turn % talkers != k) silence(speech[k], kRecordedRate, 3 * turn + 0.5, 3 * turn + 3.5);
    }
  }
  return record(layout, speech, kRecordedRate);
}

// The least SDR of source k on output k.
double worst_in_order(const Scene& scene, const Channels& outputs, Period period = {}) {
  double worst = INFINITY;
  for (int k = 0; k < std::ssize(outputs); ++k) {
    worst = std::min(worst, source_sdr(scene, k, outputs[k], period));
  }
  return worst;
}

void expect_images_sum_to_input(const Channels& mixture, Settings settings) {
  settings.output = Output::kImage;
  const Signal input = interleave(mixture);
  Signal sum(input.size());
  for (const Signal& image : outputs_of(mixture, settings)) add(sum, image);
  EXPECT_GT(sdr(input, sum), 60);
}

void expect_refinement_gains(const Scene& scene, Settings settings, double least_db) {
  const Score refined = score(scene, outputs_of(scene.mixture, settings));
  settings.refinement = Refinement::kNone;
  const Score linear = score(scene, outputs_of(scene.mixture, settings));
  EXPECT_GT(refined.mean, linear.mean + least_db);
  EXPECT_EQ(refined.outputs, linear.outputs);
}

using Kernels = EveryTarget;
ON_EVERY_TARGET(Kernels);

TEST(Refinement, GainsMostWhenTalkersTakeTurns) {
  const Scene scene = conversation(echoing_layout(3), 18);
  expect_refinement_gains(scene, nmf_settings(scene), 2);
}

TEST_P(Kernels, RefinementDoesNotLoseWhenAllTalkAtOnceInACleanRoom) {
  const Scene scene = recorded_scene(array_layout(2, 2), 9);
  expect_refinement_gains(scene, nmf_settings(scene), 0);
}

TEST(Refinement, GainsInShortWindowsToo) {
  const Scene scene = conversation(echoing_layout(2), 18);
  expect_refinement_gains(scene, nmf_settings(scene, 12), 1);
}

TEST(Refinement, IsLeftOutAtShortLatenciesUnlessAskedFor) {
  const Scene scene = synthetic_scene(close_layout(2), kRate, 5);
  Settings settings = nmf_settings(scene, 1);
  settings.output = Output::kImage;  // which SoloMixer leaves alone
  const Channels automatic = outputs_of(scene.mixture, settings);
  settings.refinement = Refinement::kNone;
  EXPECT_EQ(outputs_of(scene.mixture, settings), automatic);
  settings.refinement = Refinement::kNmfEm;
  EXPECT_NE(outputs_of(scene.mixture, settings), automatic);
}

TEST(Refinement, LeavesSpareOutputsDigitallySilent) {
  const Scene scene = conversation(array_layout(2, 4), 12);
  Settings settings = nmf_settings(scene);
  settings.sources = 0;
  const Channels outputs = outputs_of(scene.mixture, settings);
  EXPECT_GT(score(scene, outputs).worst, 8);
  EXPECT_EQ(energy(outputs[2]) + energy(outputs[3]), 0);
}

TEST(Refinement, GivesImagesThatAreCleanerAndSumToTheInput) {
  const Scene scene = conversation(echoing_layout(2), 12);
  Settings settings = nmf_settings(scene);
  expect_images_sum_to_input(scene.mixture, settings);
  settings.output = Output::kImage;
  const auto mean_image_sdr = [&] {
    const Channels images = outputs_of(scene.mixture, settings);
    double sum = 0;
    for (const Channels& image : scene.images) {
      sum += std::max(sdr(interleave(image), images[0]), sdr(interleave(image), images[1]));
    }
    return sum / 2;
  };
  const double refined = mean_image_sdr();
  settings.refinement = Refinement::kNone;
  EXPECT_GT(refined, mean_image_sdr() + 1);
}

TEST_P(Kernels, ThreeTalkersComeOutOfTwoMicrophones) {
  const Scene scene = recorded_scene(array_layout(3, 2), 9);
  EXPECT_GT(score(scene, outputs_of(scene.mixture, nmf_settings(scene))).worst, 5);
  expect_images_sum_to_input(scene.mixture, nmf_settings(scene));
}

TEST(Crowd, ATalkerReturnsToTheirOutputAfterManyWindowsOfSilence) {
  Channels speech = {recorded_speech(0, 70), recorded_speech(1, 70), recorded_speech(2, 70)};
  silence(speech[1], kRecordedRate, 15, 55);
  const Scene scene = record(array_layout(3, 2), speech, kRecordedRate);
  const Channels outputs = outputs_of(scene.mixture, nmf_settings(scene, 10));
  const Score after = score(scene, outputs, {55, 70});
  EXPECT_EQ(after.outputs, score(scene, outputs, {0, 15}).outputs);
  EXPECT_GT(after.worst, 5);
}

TEST(Models, PutEachSourceOnItsOutput) {
  Settings settings = with_models(nmf_settings(song()));
  Channels outputs = outputs_of(song().mixture, settings);
  EXPECT_GT(worst_in_order(song(), outputs), 15);
  std::swap(settings.per_source[0], settings.per_source[2]);
  outputs = outputs_of(song().mixture, settings);
  std::swap(outputs[0], outputs[2]);
  EXPECT_GT(worst_in_order(song(), outputs), 15);
}

TEST(Models, WorkAtOtherRatesLevelsAndPanning) {
  Scene scene = panned_song(22050, 6, 1, {10, 80, 40});
  for (Signal& channel : scene.mixture) scale(channel, 1e-3);
  Channels outputs = outputs_of(scene.mixture, with_models(nmf_settings(scene)));
  for (Signal& output : outputs) scale(output, 1e3);
  EXPECT_GT(worst_in_order(scene, outputs), 15);

  Settings settings = with_models(nmf_settings(song()));
  settings.per_source[kKeys].model = learn(stem(kKeys, 48000, 12, 9), 48000);
  EXPECT_GT(worst_in_order(song(), outputs_of(song().mixture, settings)), 15);
}

TEST(Models, SeparateMono) {
  Scene mono = panned_song(kRate, 8, 0, {0, 0, 0});
  mono.mixture.resize(1);
  EXPECT_GT(worst_in_order(mono, outputs_of(mono.mixture, with_models(nmf_settings(mono)))), 6);
}

TEST(Models, OfTheVoiceAloneGiveVoiceAndBacking) {
  Settings settings = with_models(nmf_settings(song()), 1);
  settings.sources = 2;
  settings.reference = 0;
  const Channels outputs = outputs_of(song().mixture, settings);
  Signal backing = song().images[kDrums][0];
  add(backing, song().images[kKeys][0]);
  EXPECT_GT(sdr(song().images[kVoice][0], outputs[0]), 8);
  EXPECT_GT(sdr(backing, outputs[1]), 8);
}

TEST(Models, LeaveTheOtherSourcesToBeToldApartByDirection) {
  const Score result =
      score(song(), outputs_of(song().mixture, with_models(nmf_settings(song()), 1)));
  EXPECT_EQ(result.outputs[kVoice], 0);
  for (const int k : {kVoice, kDrums, kKeys})
    EXPECT_GT(result.sdrs[k], unseparated_sdr(song(), k) + 1);
}

TEST(Models, HoldThroughManyWindows) {
  const Scene scene = panned_song(kRate, 20, 2);
  const Channels outputs = outputs_of(scene.mixture, with_models(nmf_settings(scene, 2)));
  for (int second = 0; second < 20; ++second) {
    EXPECT_GT(worst_in_order(scene, outputs, {second + 0.0, second + 1.0}), 10) << second;
  }
}

TEST(Models, WorkAsPointSources) {
  Settings settings = with_models(nmf_settings(song()));
  settings.spatial_rank = 1;
  EXPECT_GT(worst_in_order(song(), outputs_of(song().mixture, settings)), 15);
}

TEST(Models, AsPointSourcesGainFromASecondPassWhenTheMixIsWide) {
  Scene wide = song();
  for (const int k : {kVoice, kDrums, kKeys}) {  // another performance, in opposite phase
    Signal side = stem(k, kRate, 8, 5);
    for (int channel = 0; channel < 2; ++channel) {
      scale(side, channel == 0 ? 0.4 : -1);
      add(wide.images[k][channel], side);
      add(wide.mixture[channel], side);
    }
  }
  Settings settings = with_models(nmf_settings(wide));
  settings.spatial_rank = 1;
  const auto voice_sdr = [&](int second_pass) {
    settings.per_source[kVoice].second_pass = second_pass;
    return source_sdr(wide, kVoice, outputs_of(wide.mixture, settings)[kVoice]);
  };
  const double once = voice_sdr(0);
  EXPECT_GT(voice_sdr(30), once);
  expect_images_sum_to_input(wide.mixture, settings);
}

TEST(Learning, FromSilenceGivesNothing) { EXPECT_EQ(learn(Signal(kRate), kRate), nullptr); }

TEST(Learning, KeepsBothEndsOfMoreAudioThanItCanRemember) {
  ModelLearner learner(kRate, 1);
  for (const int instrument : {kVoice, kKeys}) {
    const Signal solo = stem(instrument, kRate, 12, 9);
    for (int repeat = 0; repeat < 25; ++repeat) learner.push(solo);
  }
  Settings settings = with_models(nmf_settings(song()), 2);
  settings.sources = 2;
  settings.reference = 0;
  settings.per_source[0].model =
      std::make_shared<SourceModel>(learner.finish(24, 40, Workers(1)).value_or(SourceModel()));
  EXPECT_GT(sdr(song().images[kDrums][0], outputs_of(song().mixture, settings)[1]), 8);
}

// One set of settings for each kind of work that NMF-EM does on song().
std::vector<Settings> every_job(double latency_seconds) {
  const Settings crowd = nmf_settings(song(), latency_seconds);
  Settings refined = crowd;
  refined.sources = 2;
  return {refined, crowd, with_models(crowd), with_models(crowd, 1)};
}

TEST(EveryJob, GivesTheSameOnAnyThreadsHoweverTheInputIsCut) {
  for (Settings settings : every_job(5)) {
    const Channels expected = outputs_of(song().mixture, settings);
    settings.threads = 3;
    Driver driver(settings);
    const Signal input = interleave(song().mixture);
    for (std::size_t done = 0; done < input.size(); done += 666) {
      driver.push(std::span(input).subspan(done, std::min<std::size_t>(666, input.size() - done)));
    }
    driver.finish();
    EXPECT_TRUE(driver.take() == expected);
  }
}

TEST(EveryJob, GivesBoundedAudioForInputWithNothingToSeparate) {
  const Signal voice = stem(kVoice, kRate, 3, 0);
  const Signal nothing(voice.size());
  Signal click = nothing;
  click[kRate] = 1;
  Signal loud = voice;
  scale(loud, 2e5);
  for (Settings settings : every_job(30)) {
    settings.em_iterations = 60;
    for (const Channels& input :
         {Channels{nothing, nothing}, Channels{voice, voice}, Channels{nothing, voice},
          Channels{click, nothing}, Channels(2, Signal(voice.size(), 0.5F)), Channels{loud, voice},
          Channels{{0.1F}, {0.2F}}}) {
      for (const Signal& output : outputs_of(input, settings)) {
        EXPECT_EQ(output.size(), input[0].size());
        EXPECT_LE(energy(output), 2 * energy(interleave(input)));
      }
    }
  }
}

}  // namespace
}  // namespace bsssep::test
