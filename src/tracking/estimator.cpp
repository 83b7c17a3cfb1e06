// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/estimator.h"

#include <algorithm>

#include "complete_settings.h"
#include "core/eigen_maps.h"
#include "estimation/channel_delays.h"
#include "estimation/counting.h"
#include "estimation/frame_choice.h"
#include "scaling/minimal_distortion.h"

namespace bsssep {
namespace {

constexpr int kFewestFrames = 12;

// Frames x sources: whether the source stands clear of its own floor and of the others' leak.
Eigen::ArrayXX<bool> find_heard(const Eigen::ArrayXXf& envelopes) {
  constexpr float kBelowUsual = 0.05F;
  constexpr float kLeak = 0.02F;
  constexpr float kAboveFloor = 2;
  const Eigen::ArrayXf totals = envelopes.rowwise().sum();
  Eigen::ArrayXX<bool> heard(envelopes.rows(), envelopes.cols());
  for (int k = 0; k < envelopes.cols(); ++k) {
    const Eigen::ArrayXf power = envelopes.col(k);
    const float usual = (power * (power / (power.sum() + 1e-30F))).sum();  // while it sounds
    const float floor = power.segment(2, power.size() - 4).minCoeff();     // end frames are short
    heard.col(k) =
        power > std::max(kBelowUsual * usual, kAboveFloor * floor) && power > kLeak * totals;
  }
  // Pauses of a few frames stay: they show what the others sound like, and cuts do harm.
  constexpr int kReach = 2;
  Eigen::ArrayXX<bool> widened = heard;
  for (Eigen::Index shift = 1, rows = heard.rows() - 1; shift <= kReach; ++shift, --rows) {
    widened.topRows(rows) = widened.topRows(rows) || heard.bottomRows(rows);
    widened.bottomRows(rows) = widened.bottomRows(rows) || heard.topRows(rows);
  }
  return widened;
}

int loudest_channel(AudioView audio) {
  Eigen::ArrayXf powers(audio.channels);
  for (int m = 0; m < audio.channels; ++m) powers[m] = as_array(audio[m]).square().sum();
  // The first will do unless it is far weaker: a choice by a hair would keep changing.
  const float enough = powers.maxCoeff() / 4;
  return static_cast<int>(
      std::ranges::find_if(powers, [=](float power) { return power >= enough; }) - powers.begin());
}

}  // namespace

struct Estimator::Analysis {
  Stft stft;
  std::vector<int> delays;  // of the channels; may be empty
  Spectrogram mixture;      // frame t is centred on offset t * hop
  SparseBins bins;
  Survey survey;
};

Estimator::Estimator(const Settings& settings, std::int64_t position, const Workers& workers)
    : settings_(settings),
      workers_(workers),
      most_sources_(output_count(settings)),
      memory_(static_cast<int>(settings.microphones.size()), settings.rate),
      schedule_(settings.rate, settings.latency, settings.realtime, position),
      seating_(most_sources_),
      now_(position) {
  memory_.reserve(settings.latency);
}

std::int64_t Estimator::hear(AudioView audio, std::int64_t position) {
  const std::int64_t before = memory_.audio().samples;
  const std::int64_t room = memory_.until_block_end();
  const std::int64_t taken = std::min(audio.samples, room);
  memory_.append(audio.slice(0, taken), position);
  now_ = position + taken;
  if (taken < room) return taken;
  const bool kept = memory_.audio().samples > before;
  if (kept && monitor_ && monitor_->notice(memory_.audio(), memory_.block_size()))
    schedule_.hurry();
  due_ = schedule_.due(now_);
  return taken;
}

void Estimator::set_latency(std::int64_t latency) {
  settings_.latency = latency;
  schedule_ = Schedule(settings_.rate, latency, settings_.realtime, now_);
}

int Estimator::frame_size_for(std::int64_t samples) const {
  if (settings_.frame_size > 0) return settings_.frame_size;
  const int sources = settings_.sources > 0 ? settings_.sources : std::max(sources_, 2);
  return choose_frame_size(settings_.rate,
                           activity_ * static_cast<double>(samples) / settings_.rate, sources,
                           roughness_);
}

// Surveys the first `samples` of the memory, if they are enough.
std::optional<Estimator::Analysis> Estimator::analyse(std::int64_t samples) {
  const int frame_size = frame_size_for(samples);
  Stft stft(frame_size);
  std::vector<std::int64_t> starts;
  for (std::int64_t centre = 0; centre <= samples; centre += stft.hop())
    starts.push_back(centre - frame_size / 2);
  if (std::ssize(starts) < kFewestFrames) return std::nullopt;
  const AudioView audio = memory_.audio().slice(0, samples);
  Spectrogram mixture = stft.analyse(audio, starts, stft.bins(), workers_);
  std::vector<int> delays = find_channel_delays(mixture, stft, settings_.rate);
  if (!delays.empty()) {
    mixture = {};
    mixture = stft.analyse(audio, starts, stft.bins(), workers_, delays);
  }

  const double bin_hz = static_cast<double>(settings_.rate) / frame_size;
  const Method method{settings_.ica, settings_.alignment, settings_.iterations};
  const bool told = settings_.sources > 0;
  const int step = !refines_bins(settings_) ? 1 : bin_hz < 2.5 ? 4 : bin_hz < 5 ? 2 : 1;
  SparseBins bins(mixture, step, bin_hz);
  std::optional<Survey> survey;
  if (refines_bins(settings_) || !told) {
    const int guess = sources_ > 0 ? sources_ : told ? most_sources_ : 2;
    survey = survey_and_count(bins, {guess, most_sources_, told}, workers_);
  }
  if (!refines_bins(settings_) || method.iterations > 0) {
    survey =
        make_survey(bins, survey ? survey->demixing.sources() : most_sources_, method, workers_);
  }
  return Analysis{std::move(stft), std::move(delays), std::move(mixture), std::move(bins),
                  std::move(*survey)};
}

// Surveys the stretch of the memory around `position` in which nothing moves. What came before it
// is forgotten.
std::optional<Estimator::Analysis> Estimator::analyse_scene(std::int64_t position,
                                                            Estimate& estimate, bool& changed) {
  constexpr int kMostCuts = 3;
  std::int64_t samples = memory_.audio().samples;
  for (int cuts = 0;; ++cuts) {
    std::optional<Analysis> analysis = analyse(samples);
    if (!analysis || cuts == kMostCuts) return analysis;
    const auto& [stft, delays, mixture, bins, survey] = *analysis;
    if (survey.demixing.sources() > 1) roughness_ = measure_roughness(survey.demixing, bins.bin_hz);
    activity_ = std::pow(
        find_heard(survey.powers.envelopes()).cast<float>().colwise().mean().minCoeff() + 0.01F, 0);
    if (3 * frame_size_for(samples) <= 2 * stft.frame_size())
      continue;  // a drier room than thought

    const std::optional<int> frame =
        refines_bins(settings_)
            ? find_change(bins.mixture, survey.demixing, Monitor::telling_bins(bins))
            : std::nullopt;
    if (!frame || *frame < kChangeFrames || *frame >= mixture.rows() - 1) return analysis;
    const std::int64_t offset = std::int64_t{*frame} * stft.hop();
    changed = true;
    // The change is known to about a frame.
    if (offset <= memory_.offset_of(position) + stft.frame_size()) {
      const std::int64_t before = memory_.audio().samples;
      memory_.forget_before(offset);
      samples -= before - memory_.audio().samples;
    } else {
      estimate.valid_until = memory_.position_of(offset);
      samples = offset;
    }
  }
}

Estimate Estimator::estimate(std::int64_t position) {
  Estimate estimate;
  bool news = false;
  monitor_.reset();
  std::optional<Analysis> analysis = analyse_scene(position, estimate, news);
  const int sources =
      analysis && has_sources(analysis->survey) ? analysis->survey.demixing.sources() : 0;
  // The last few seconds stay in any case: they may hold the first words of someone new.
  const std::int64_t recent = memory_.offset_of(std::min(position, now_ - 3 * settings_.rate));

  if (sources == 0) {
    estimate.loudest_microphone = loudest_channel(memory_.audio());
    if (analysis) memory_.forget_before(recent);
  } else {
    const auto& [stft, delays, mixture, bins, survey] = *analysis;
    estimate.demixing = refines_bins(settings_)
                            ? complete_survey(survey, bins, mixture, settings_.iterations, workers_)
                            : survey.demixing;
    const Eigen::ArrayXX<bool> heard = find_heard(survey.powers.envelopes());
    Fft fft(Signature::kFftSize);
    for (int k = 0; k < sources; ++k) {
      const Signature signature(estimate.demixing, k, bins.bin_hz / bins.step);
      estimate.talkers.push_back(
          {signature, signature.delays(fft),
           static_cast<double>(heard.col(k).count()) * stft.hop() / settings_.rate});
    }
    seating_.assign(estimate.talkers);
    for (int k = 0; k < sources && refines_bins(settings_); ++k) {
      const auto envelope = survey.powers.envelopes().col(k);
      if (envelope.segment(2, envelope.size() - 4).minCoeff() < 0.3F * envelope.mean())
        drop_steady_part(k, estimate.demixing);
    }
    include_delays(delays, estimate.demixing);
    memory_.thin_out(recent, heard, stft.hop());
  }

  schedule_.estimated(now_, news || sources > sources_ || sources == 0);
  if (sources > 0 && schedule_.can_hurry()) {
    monitor_.emplace(std::move(analysis->stft), std::move(analysis->delays), analysis->bins,
                     std::move(analysis->survey.demixing), sources < most_sources_);
  }
  sources_ = sources;
  due_ = false;
  return estimate;
}

}  // namespace bsssep
