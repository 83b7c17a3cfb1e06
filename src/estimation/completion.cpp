// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/completion.h"

#include <algorithm>

#include "complete_settings.h"
#include "ica/refinement.h"
#include "scaling/minimal_distortion.h"

namespace bsssep {
namespace {

int final_frame_size(const Analysis& analysis, double seconds, const Settings& settings) {
  const int surveyed = analysis.spectrum.stft().frame_size();
  if (analysis.sways || settings.frame_size > 0 || analysis.sources() == 1) return surveyed;
  return std::min(lengthen_frames(surveyed, settings.rate, seconds, analysis.sources()),
                  frame_size_limit(settings));
}

// At a short latency the filters serve audio that is yet to come. They must not rest on the few
// deepest pauses of a talker who has said little.
float doubt_of_pauses(const Analysis& analysis, const Settings& settings) {
  constexpr float kAfterOneSecond = 5e-3F;
  if (settings.latency >= 2 * settings.rate) return 0;
  const auto frames = static_cast<float>(find_heard(analysis).colwise().count().minCoeff());
  const float seconds = std::max(frames * analysis.hop() / settings.rate, 0.5F);
  return kAfterOneSecond / (seconds * seconds);
}

}  // namespace

Demixing complete_analysis(const Analysis& analysis, AudioView audio, const Settings& settings,
                           const Workers& workers) {
  constexpr int kMostPasses = 6;
  constexpr float kSteadyFloor = 0.3F;  // of its mean: such a source is itself steady, and is kept
  constexpr double kRestartHz = 500;    // Lower down, a sway is small against the wavelength.
  constexpr double kTrueHz = 3000;  // Higher up, noise and movement outweigh what the window costs.
  constexpr double kTrueSwayingHz = 1500;
  if (!refines_bins(settings)) return analysis.spectrum.spread(analysis.survey.demixing);
  const int frame_size =
      final_frame_size(analysis, static_cast<double>(audio.samples) / settings.rate, settings);
  const Spectrum spectrum(Stft(frame_size, 1, Window::kNone), settings.rate,
                          thinning(frame_size, settings.rate));
  const Spectrogram mixture = observe(spectrum, audio, spectrum.stft().hop(), analysis.delays,
                                      analysis.unplugged, settings, workers);

  const BandPowers& powers = analysis.survey.powers;
  const Eigen::ArrayXXf activities = analysis.sways ? powers.activities() : Eigen::ArrayXXf();
  const auto bin_at = [&](double hz) { return static_cast<int>(hz / spectrum.bin_hz()); };
  Start start{.unmixing = analysis.survey.demixing.unmixing,
              .bins = spectrum.nearest_in(analysis.spectrum),
              .activities = std::span(activities.data(), activities.size()),
              .restart_bin = bin_at(kRestartHz),
              .unwindowed_below = spectrum.full(),
              .true_below = bin_at(analysis.sways ? kTrueSwayingHz : kTrueHz)};
  start.quietest += doubt_of_pauses(analysis, settings);
  const IcaOptions options{.sources = analysis.sources(),
                           .components = components_for(analysis.sources(), audio.channels),
                           .passes = settings.iterations > 0 ? settings.iterations : kMostPasses,
                           .tolerance = settings.iterations > 0 ? 0 : 5e-3F};
  Demixing demixing = refine_bins(mixture, start, options, workers);
  for (int k = 0; k < analysis.sources(); ++k) {
    if (powers.floor(k) < kSteadyFloor * powers.envelopes().col(k).mean())
      drop_steady_part(k, analysis.sways, spectrum.bin_hz(), demixing);
  }
  return spectrum.spread(std::move(demixing));
}

}  // namespace bsssep
