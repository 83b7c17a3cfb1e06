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
constexpr Floor kFloor{5e-5F, 5e-4F};
constexpr double kFittedHertz = 8000;
constexpr int kComponents = 24;
constexpr Stopping kWithoutLeakage{4};
constexpr float kStartingLeakage = 0.03F;
constexpr Stopping kWithLeakage{16, 1e-4F};
// With less, leakage cannot be told from the source.
constexpr double kLeastSeconds = 2;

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

void Refiner::solve(AudioView window, std::int64_t /*fresh*/, AudioSpan out,
                    const Workers& workers) {
  const int count = sounding_outputs(window.select(0, sources_));
  if (count < 2 || window.samples < kLeastSeconds * rate_) return bypass(window, out);
  Spectrogram estimates = stft_.analyse(window.select(0, count), workers);
  const Moments powers = powers_of(estimates, kPooledFrames, kFloor, workers);
  if (powers.scale == 0) return bypass(window, out);

  const Band band = band_below(kFittedHertz, rate_, stft_.frame_size());
  // Each source first takes all of its own output, so that leakage explains only what NMF cannot.
  PowerObservation alone(powers, 0);
  std::vector<Nmf> sources = alone.random_sources(kComponents);
  fit(sources, alone, band, kWithoutLeakage, workers);
  PowerObservation observation(powers, kStartingLeakage);
  fit(sources, observation, band, kWithLeakage.unless(iterations_), workers);
  extend_upwards(sources, observation, band, workers);
  const LeakageFilter filter(sources, observation, workers);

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
