// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/counting.h"

#include <algorithm>
#include <cmath>

#include "estimation/directions.h"

namespace bsssep {
namespace {

// Talkers have a distinctness of 0.1 (quiet and brief, or one of many) to 0.7, and echoes below
// 0.05. The fragments of a talker who sways are distinct too, but have a likeness above 0.25 and
// come from the same direction.
constexpr float kLeastDistinctness = 0.055F;
constexpr float kChanceLikeness = 0.15F;
constexpr float kPromisedDoubt = 0.5F;
constexpr double kChanceSeconds = 3.5;  // of audio, in which chance doubles an echo's distinctness

// The distinctness that a pair's likeness explains away, given how alike their directions are.
float suspicion_of(float likeness, float direction) {
  const float same_place = std::clamp((direction - 0.2F) / 0.6F, 0.F, 1.F);
  return (likeness - kChanceLikeness) * std::lerp(0.2F, 3.F, same_place);
}

bool all_are_sources(const Survey& survey, double bin_hz, const CountRange& range) {
  const BandPowers& powers = survey.powers;
  const Eigen::ArrayXXf directions = compare_directions(survey.demixing, bin_hz);
  constexpr float kLeastSteadyShare = 0.05F;
  // In a few seconds of audio, chance makes echoes more distinct and talkers more alike.
  const float maturity = std::clamp(static_cast<float>(range.seconds - 2) / 6, 0.25F, 1.F);
  // Until a few seconds are known, even a known talker keeps seeming new.
  const bool noticed = range.newcomer && (range.promised || range.seconds > 4);
  const float least = (noticed ? kLeastDistinctness / 2 : kLeastDistinctness) *
                      static_cast<float>(1 + kChanceSeconds / range.seconds);
  const Eigen::ArrayXf energies = powers.envelopes().colwise().sum();
  int steady = 0;
  for (int k = 0; k < powers.sources(); ++k) {
    float likeness = 0;
    float suspicion = 0;
    for (int j = 0; j < powers.sources(); ++j) {
      if (j == k) continue;
      const float pair = powers.likeness(k, j);
      likeness = std::max(likeness, pair);
      suspicion = std::max(suspicion, suspicion_of(pair, directions(k, j)));
    }
    const float needed = (range.promised ? kPromisedDoubt : 1) * (least + maturity * suspicion);
    if (powers.distinctness(k) > needed) continue;
    // One loud steady sound, such as a fan, is worth taking out of the talkers.
    if (++steady > 1 || likeness > kChanceLikeness / 2 ||
        energies[k] <= kLeastSteadyShare * energies.sum())
      return false;
  }
  return true;
}

}  // namespace

Survey survey_and_count(const SparseBins& bins, const CountRange& range, const Workers& workers) {
  constexpr double kTrialHz = 3000;
  Survey guessed = make_survey(bins, range.guess, {}, workers);
  const bool guess_holds = range.guess == 1 || all_are_sources(guessed, bins.bin_hz, range);
  if (guess_holds && range.guess == range.most) return guessed;

  const SparseBins low = bins.below(kTrialHz);
  const auto holds = [&](int count) {
    return count == 1 || all_are_sources(make_survey(low, count, {}, workers), low.bin_hz, range);
  };
  int count = range.guess;
  if (guess_holds) {
    while (count < range.most && holds(count + 1)) ++count;
  } else {
    do {
      --count;
    } while (!holds(count));
  }
  return count == range.guess ? std::move(guessed) : make_survey(bins, count, {}, workers);
}

bool has_sources(const Survey& survey) {
  constexpr float kNoiseDistinctness = 0.15F;
  return survey.powers.sources() > 1 || survey.powers.distinctness(0) > kNoiseDistinctness;
}

}  // namespace bsssep
