// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/analysis.h"

#include <algorithm>

#include "complete_settings.h"
#include "estimation/counting.h"
#include "estimation/frame_choice.h"
#include "estimation/outbursts.h"
#include "estimation/spectrum.h"
#include "scaling/minimal_distortion.h"

namespace bsssep {
namespace {

constexpr int kFewestFrames = 12;

double seconds_of(AudioView audio, const Settings& settings) {
  return static_cast<double>(audio.samples) / settings.rate;
}

int frame_size_for(AudioView audio, const Settings& settings, const Expectation& expected,
                   int least) {
  if (settings.frame_size > 0) return settings.frame_size;
  const int sources = std::max({settings.sources, expected.sources, 2});
  const int chosen = choose_frame_size(settings.rate, seconds_of(audio, settings), sources,
                                       audio.channels, expected.roughness);
  return std::min(std::max(fast_fft_size(least), chosen), frame_size_limit(settings));
}

// Surveyed bins about 4 Hz apart or more.
int survey_step(double bin_hz) { return bin_hz < 2.5 ? 4 : bin_hz < 5 ? 2 : 1; }

Survey survey_sources(const SparseBins& bins, double seconds, const Settings& settings,
                      const Expectation& expected, const Workers& workers) {
  const Method method{settings.ica, settings.alignment, settings.iterations};
  const bool told = settings.sources > 0;
  const int most = output_count(settings);
  if (told && !refines_bins(settings)) return make_survey(bins, most, method, workers);
  const int guess = expected.sources > 0 ? expected.sources : told ? most : std::min(2, most);
  Survey survey = survey_and_count(bins, {guess, most, seconds, told, expected.newcomer}, workers);
  return method == Method{} ? std::move(survey)
                            : make_survey(bins, survey.demixing.sources(), method, workers);
}

void leave_out(const std::vector<int>& microphones, Spectrogram& mixture) {
  for (const int m : microphones) {
    for (int bin = 0; bin < mixture.bins(); bin += kBlockBins) {
      for (int t = 0; t < mixture.rows(); ++t)
        std::fill_n(mixture.at(bin, t, m), Spectrogram::kStep, 0.F);
    }
  }
}

std::optional<Analysis> analyse_frames(AudioView audio, int frame_size,
                                       const std::vector<int>& delays, const Settings& settings,
                                       const Expectation& expected, const Workers& workers) {
  Stft stft(frame_size);
  std::vector<std::int64_t> starts;
  for (std::int64_t centre = 0; centre <= audio.samples; centre += stft.hop())
    starts.push_back(centre - frame_size / 2);
  if (std::ssize(starts) < kFewestFrames) return std::nullopt;
  const double bin_hz = static_cast<double>(settings.rate) / frame_size;
  const int step = refines_bins(settings) ? survey_step(bin_hz) : 1;
  const Spectrum spectrum(stft, settings.rate, step);
  Spectrogram mixture = spectrum.observe(audio, starts, delays, workers);
  leave_out(expected.unplugged, mixture);
  if (refines_bins(settings)) temper_outbursts(bin_hz, settings.sources > 0, mixture);
  SparseBins bins(mixture, step, bin_hz);
  Survey survey = survey_sources(bins, seconds_of(audio, settings), settings, expected, workers);
  return Analysis{std::move(stft), delays, std::move(mixture), std::move(bins), std::move(survey)};
}

// The least power of a source, leaving out the frames at the ends, which are partly empty.
float floor_of(const Eigen::ArrayXf& envelope) {
  return envelope.segment(2, envelope.size() - 4).minCoeff();
}

}  // namespace

std::optional<Analysis> analyse(AudioView audio, std::vector<int> delays, const Settings& settings,
                                Expectation& expected, const Workers& workers) {
  // The filters are three quarters of a frame long, and have to span the delay and the echo after
  // it.
  const int least = delays.empty() ? 0 : 3 * std::ranges::max(delays);
  const int frame_size = frame_size_for(audio, settings, expected, least);
  if (2 * least > 3 * frame_size) delays.clear();
  std::optional<Analysis> analysis =
      analyse_frames(audio, frame_size, delays, settings, expected, workers);
  if (!analysis || analysis->sources() == 1) return analysis;

  // The frame length rested on a guess at the room and the number of sources.
  expected.roughness = measure_roughness(analysis->survey.demixing, analysis->bins.bin_hz);
  Expectation found = expected;
  found.sources = analysis->sources();
  const int better_size = frame_size_for(audio, settings, found, least);
  const bool miscounted = found.sources > std::max({settings.sources, expected.sources, 2});
  if (miscounted ? better_size >= frame_size : 3 * better_size > 2 * frame_size) return analysis;
  analysis.reset();
  return analyse_frames(audio, better_size, delays, settings, found, workers);
}

Demixing complete_analysis(const Analysis& analysis, const Settings& settings,
                           const Workers& workers) {
  constexpr float kSteadyFloor = 0.3F;  // of its mean: such a source is itself steady, and is kept
  if (!refines_bins(settings)) return analysis.survey.demixing;
  Demixing demixing = complete_survey(analysis.survey, analysis.bins, analysis.mixture,
                                      settings.iterations, workers);
  for (int k = 0; k < analysis.sources(); ++k) {
    const Eigen::ArrayXf envelope = analysis.survey.powers.envelopes().col(k);
    if (floor_of(envelope) < kSteadyFloor * envelope.mean()) drop_steady_part(k, demixing);
  }
  return Spectrum(analysis.stft, settings.rate, analysis.bins.step).spread(std::move(demixing));
}

Eigen::ArrayXX<bool> find_heard(const Analysis& analysis) {
  constexpr float kBelowUsual = 0.05F;
  constexpr float kLeak = 0.02F;  // of all the sources
  constexpr float kAboveFloor = 2;
  // Short pauses count too: they show what the others sound like alone.
  constexpr int kReach = 2;
  const Eigen::ArrayXXf& envelopes = analysis.survey.powers.envelopes();
  const Eigen::Index frames = envelopes.rows();
  const Eigen::ArrayXf totals = envelopes.rowwise().sum();
  Eigen::ArrayXX<bool> heard = Eigen::ArrayXX<bool>::Zero(frames, envelopes.cols());
  for (int k = 0; k < envelopes.cols(); ++k) {
    const Eigen::ArrayXf power = envelopes.col(k);
    const float usual = (power * (power / (power.sum() + 1e-30F))).sum();  // while it sounds
    const float least = std::max(kBelowUsual * usual, kAboveFloor * floor_of(power));
    for (Eigen::Index t = 0; t < frames; ++t) {
      if (power[t] <= std::max(least, kLeak * totals[t])) continue;
      const Eigen::Index first = std::max<Eigen::Index>(t - kReach, 0);
      heard.col(k).segment(first, std::min(t + kReach + 1, frames) - first) = true;
    }
  }
  return heard;
}

}  // namespace bsssep
