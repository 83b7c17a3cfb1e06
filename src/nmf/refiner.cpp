// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/refiner.h"

#include <algorithm>

#include "complete_settings.h"
#include "nmf/leakage_filter.h"

namespace bsssep {
namespace {

// Much shorter than the ICA's frames: gains have to follow syllables, not span the room's echo.
constexpr double kFrameSeconds = 0.12;
constexpr int kPooledFrames = 2;
constexpr double kFittedHertz = 8000;
constexpr int kComponents = 24;
constexpr Stopping kWithoutLeakage{4};
// With less, leakage cannot be told from the source.
constexpr double kLeastSeconds = 2;

// Gains that take much out also distort, so they go by how much there is to take.
struct Treatment {
  Floor floor;
  float starting_leakage;
  Stopping stopping;
  Caution caution;
};

// Each is the best found on real speech of its kind, in many rooms.
Treatment treatment_for(Cleanup cleanup) {
  constexpr float kConverged = 1e-4F;
  if (cleanup == Cleanup::kLight) {
    return {.floor = {.of_all = 1e-5F, .of_bin = 1e-4F},
            .starting_leakage = 0.003F,
            .stopping = {16, kConverged},
            .caution = {.overestimate = 0.8F, .surely_own = 0.08F}};
  }
  if (cleanup == Cleanup::kUsual) {
    return {.floor = {.of_all = 5e-5F, .of_bin = 1e-3F},
            .starting_leakage = 0.03F,
            .stopping = {16, kConverged},
            .caution = {.overestimate = 1.2F, .surely_own = 0.05F}};
  }
  return {.floor = {.of_all = 5e-5F, .of_bin = 3e-4F},
          .starting_leakage = 0.1F,
          .stopping = {10, kConverged},
          .caution = {.overestimate = 2.5F, .surely_own = 0.02F}};
}

// Outputs up to the last one that has any sound. Counting leaves the rest as digital silence.
int sounding_outputs(AudioView outputs) {
  int count = outputs.channels;
  const auto is_zero = [](float sample) { return sample == 0; };
  while (count > 0 && std::ranges::all_of(outputs[count - 1], is_zero)) --count;
  return count;
}

}  // namespace

Refiner::Refiner(const Settings& settings)
    : rate_(settings.rate),
      iterations_(settings.em_iterations),
      sources_(output_count(settings)),
      images_(image_count(settings)),
      stft_(fast_fft_size(static_cast<int>(kFrameSeconds * settings.rate))) {}

WindowSolver::Shape Refiner::shape() const {
  const int channels = images_ > 1 ? sources_ + (sources_ + 1) * images_ : 2 * sources_;
  return {channels, sources_, images_, 4 * channels + 12 * sources_, true};
}

void Refiner::solve(AudioView window, std::int64_t /*fresh*/, const Reports* given, AudioSpan out,
                    const Workers& workers) {
  const int count = sounding_outputs(window.select(0, sources_));
  if (count < 2 || window.samples < kLeastSeconds * rate_) return bypass(window, out);
  const Treatment treatment = treatment_for(given->front().cleanup);
  Spectrogram estimates = stft_.analyse(window.select(0, count), workers);
  const Moments powers = powers_of(estimates, kPooledFrames, treatment.floor, workers);
  if (powers.scale == 0) return bypass(window, out);

  const Band band = band_below(kFittedHertz, rate_, stft_.frame_size());
  // Each source first takes all of its own output, so that leakage explains only what NMF cannot.
  PowerObservation alone(powers, 0);
  std::vector<Nmf> sources = alone.random_sources(kComponents);
  fit(sources, alone, band, kWithoutLeakage, workers);
  PowerObservation observation(powers, treatment.starting_leakage);
  fit(sources, observation, band, treatment.stopping.unless(iterations_), workers);
  extend_upwards(sources, observation, band, workers);
  const LeakageFilter filter(sources, observation, treatment.caution, workers);

  silence(out.select(count * images_, (sources_ - count) * images_));
  for (int channel = 0; channel < images_; ++channel) {
    AudioView mixtures = window.select(sources_, count);
    if (images_ > 1) {
      estimates = stft_.analyse(window.select(sources_ + channel, count, images_), workers);
      mixtures = window.select(sources_ + out.channels + channel, 1);
    }
    filter.apply(stft_.analyse(mixtures, workers), estimates, workers);
    stft_.synthesise(estimates, out.select(channel, count, images_), workers);
  }
}

void Refiner::bypass(AudioView window, AudioSpan out) const {
  copy(window.select(images_ > 1 ? sources_ : 0, out.channels), out);
}

}  // namespace bsssep
