// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/analysis.h"

#include <algorithm>
#include <numeric>

#include "complete_settings.h"
#include "estimation/counting.h"
#include "estimation/frame_choice.h"
#include "estimation/misfit.h"
#include "estimation/outbursts.h"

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

// A head that moves by a few centimetres leaves a leak of 0.002 to 0.03 in these bins. Still ones
// leave none.
bool anyone_sways(const SparseBins& bins, const Demixing& demixing, double seconds) {
  constexpr double kLeastSeconds = 8;  // In less, the echo and unsettled drift leak as much.
  constexpr double kLowestHz = 1400;
  constexpr double kHighestHz = 3000;
  constexpr float kLeastLeak = 0.001F;
  const auto block_at = [&](double hz) {
    return round_up(static_cast<int>(hz / bins.bin_hz), kBlockBins);
  };
  return demixing.sources() > 1 && seconds >= kLeastSeconds &&
         measure_leak(bins.mixture, demixing, {block_at(kLowestHz), block_at(kHighestHz)}) >
             kLeastLeak;
}

std::optional<Analysis> analyse_frames(AudioView audio, int frame_size,
                                       const std::vector<int>& delays, const Settings& settings,
                                       const Expectation& expected, const Workers& workers) {
  if (audio.samples / (frame_size / Stft::kOverlap) + 1 < kFewestFrames) return std::nullopt;
  // A length that the user chose may not divide evenly.
  const int step = std::gcd(survey_step(frame_size, settings.rate), frame_size / Stft::kOverlap);
  Spectrum spectrum(Stft(frame_size, refines_bins(settings) ? step : 1), settings.rate, step);
  SparseBins bins{spectrum.bin_hz(), observe(spectrum, audio, spectrum.stft().hop(), delays,
                                             expected.unplugged, settings, workers)};
  if (refines_bins(settings) && step > 1) {
    const Stft brief(frame_size / step);
    bins.brief = observe(Spectrum(brief, settings.rate, step), audio, brief.frame_size() / 2,
                         delays, expected.unplugged, settings, workers);
  }
  Survey survey = survey_sources(bins, seconds_of(audio, settings), settings, expected, workers);
  const bool sways = anyone_sways(bins, survey.demixing, seconds_of(audio, settings));
  bins.brief = {};  // It has served, and is large.
  const float roughness = survey.demixing.sources() > 1
                              ? measure_roughness(survey.demixing, bins.bin_hz)
                              : expected.roughness;
  return Analysis{
      std::move(spectrum), delays, expected.unplugged, std::move(bins), std::move(survey),
      roughness,           sways};
}

}  // namespace

Spectrogram observe(const Spectrum& spectrum, AudioView audio, int hop, std::span<const int> delays,
                    std::span<const int> unplugged, const Settings& settings,
                    const Workers& workers) {
  Spectrogram mixture = spectrum.observe(audio, hop, delays, workers);
  for (const int m : unplugged) {
    for (int bin = 0; bin < mixture.bins(); bin += kBlockBins) {
      for (int t = 0; t < mixture.rows(); ++t)
        std::fill_n(mixture.at(bin, t, m), Spectrogram::kStep, 0.F);
    }
  }
  if (refines_bins(settings))
    temper_outbursts(spectrum.bin_hz(), spectrum.stft().window(), settings.sources > 0, mixture);
  return mixture;
}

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
  expected.roughness = analysis->roughness;
  Expectation found = expected;
  found.sources = analysis->sources();
  const int better_size = frame_size_for(audio, settings, found, least);
  const bool miscounted = found.sources > std::max({settings.sources, expected.sources, 2});
  if (miscounted ? better_size >= frame_size : 3 * better_size > 2 * frame_size) return analysis;
  analysis.reset();
  return analyse_frames(audio, better_size, delays, settings, found, workers);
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
    const float least =
        std::max(kBelowUsual * usual, kAboveFloor * analysis.survey.powers.floor(k));
    for (Eigen::Index t = 0; t < frames; ++t) {
      if (power[t] <= std::max(least, kLeak * totals[t])) continue;
      const Eigen::Index first = std::max<Eigen::Index>(t - kReach, 0);
      heard.col(k).segment(first, std::min(t + kReach + 1, frames) - first) = true;
    }
  }
  return heard;
}

}  // namespace bsssep
