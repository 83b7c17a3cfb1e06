// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/counting.h"

#include <algorithm>
#include <optional>

namespace bsssep {
namespace {

// Talkers have a distinctness of 0.1 (quiet and brief, or one of many) to 0.7, and a likeness below
// 0.2. Echoes have a distinctness below 0.05, and fragments a likeness above 0.3.
constexpr float kLeastDistinctness = 0.055F;
constexpr float kChanceLikeness = 0.15F;

bool all_are_sources(const BandPowers& powers, const CountRange& range) {
  constexpr float kLeastSteadyShare = 0.05F;
  // In a few seconds of audio, chance makes echoes more distinct and talkers more alike.
  const float maturity = std::clamp(static_cast<float>(range.seconds - 2) / 6, 0.25F, 1.F);
  const float least = kLeastDistinctness * static_cast<float>(1 + 3.5 / range.seconds);
  const Eigen::ArrayXf energies = powers.envelopes().colwise().sum();
  int steady = 0;
  for (int k = 0; k < powers.sources(); ++k) {
    const float likeness = powers.likeness(k);
    if (powers.distinctness(k) >
        range.doubt * (least + maturity * std::max(likeness - kChanceLikeness, 0.F)))
      continue;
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
  const bool guess_holds = range.guess == 1 || all_are_sources(guessed.powers, range);
  if (guess_holds && range.guess == range.most) return guessed;

  const SparseBins low = bins.below(kTrialHz);
  const auto holds = [&](int count) {
    return count == 1 || all_are_sources(make_survey(low, count, {}, workers).powers, range);
  };
  int count = range.guess;
  if (guess_holds) {
    while (count < range.most && holds(count + 1)) ++count;
  } else {
    while (!holds(--count)) {
    }
  }
  return count == range.guess ? std::move(guessed) : make_survey(bins, count, {}, workers);
}

bool has_sources(const Survey& survey) {
  constexpr float kNoiseDistinctness = 0.15F;
  return survey.powers.sources() > 1 || survey.powers.distinctness(0) > kNoiseDistinctness;
}

}  // namespace bsssep
