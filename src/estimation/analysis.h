// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "estimation/frame_choice.h"
#include "estimation/spectrum.h"
#include "estimation/survey.h"
#include "settings.h"

namespace bsssep {

// A stretch of audio, transformed and surveyed.
struct Analysis {
  [[nodiscard]] int sources() const { return survey.demixing.sources(); }
  // Whether the room has next to no echo.
  [[nodiscard]] bool dry() const { return roughness < kRoughnessOfDry; }
  // Frame t is centred on sample t * hop().
  [[nodiscard]] int hop() const { return spectrum.stft().hop(); }

  Spectrum spectrum;
  std::vector<int> delays;     // that bring the channels into step; empty if they are
  std::vector<int> unplugged;  // as expected
  SparseBins bins;
  Survey survey;
  float roughness = kUsualRoughness;  // see measure_roughness()
  bool sways = false;                 // some talker does
};

// What is known beforehand.
struct Expectation {
  int sources = 0;             // 0 if unknown
  std::vector<int> unplugged;  // microphones that are dead for part of the audio, and are left out
  bool newcomer = false;       // there has been sound from somewhere new since
  float roughness = kUsualRoughness;  // see measure_roughness(); analyse() renews it
};

// Chooses the frame length, counts the sources and surveys them. Nothing if `audio` is too short.
// `delays` are from find_channel_delays(), and `settings` are complete.
std::optional<Analysis> analyse(AudioView audio, std::vector<int> delays, const Settings& settings,
                                Expectation& expected, const Workers& workers);

// The frames of `audio` to learn from: without the `unplugged` microphones, and without bangs.
Spectrogram observe(const Spectrum& spectrum, AudioView audio, int hop, std::span<const int> delays,
                    std::span<const int> unplugged, const Settings& settings,
                    const Workers& workers);

// Frames x sources: whether the source is heard in or near that frame.
Eigen::ArrayXX<bool> find_heard(const Analysis& analysis);

}  // namespace bsssep
