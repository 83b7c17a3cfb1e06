// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/estimator.h"

#include <algorithm>

#include "complete_settings.h"
#include "estimation/channel_delays.h"
#include "estimation/clean_tracks.h"
#include "estimation/completion.h"
#include "estimation/counting.h"
#include "scaling/minimal_distortion.h"

namespace bsssep {
namespace {

int loudest_microphone(const Eigen::ArrayXXf& block_powers) {
  const Eigen::ArrayXf powers = block_powers.colwise().sum();
  // The first will do unless it is far weaker: a choice by a hair would keep changing.
  int microphone = 0;
  while (powers[microphone] < powers.maxCoeff() / 4) ++microphone;
  return microphone;
}

// A stream's first moments may not yet tell the promised talkers apart. Until then the microphones
// serve them better than one output would.
bool is_convincing(const Analysis& analysis, std::int64_t samples, const Settings& settings) {
  const bool early = std::max(samples, settings.latency) < 2 * settings.rate;
  return has_sources(analysis.survey) &&
         !(early && analysis.sources() == 1 && settings.sources > 1);
}

Cleanup choose_cleanup(const Analysis& analysis, const Eigen::ArrayXX<bool>& heard) {
  constexpr float kPresenceInTurns = 0.8F;
  if (analysis.sways) return Cleanup::kThorough;
  if (analysis.dry()) return Cleanup::kLight;
  return heard.cast<float>().mean() < kPresenceInTurns ? Cleanup::kThorough : Cleanup::kUsual;
}

}  // namespace

Estimator::Estimator(const Settings& settings, std::int64_t position, const Workers& workers)
    : settings_(settings),
      workers_(workers),
      memory_(static_cast<int>(settings.microphones.size()), settings.rate),
      clocks_(static_cast<int>(settings.microphones.size()), settings.rate, workers),
      schedule_(settings.rate, settings.latency, settings.realtime, position),
      seating_(output_count(settings)),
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
  if (monitor_ && !monitor_->moved_at() && memory_.audio().samples > before) {
    monitor_->watch(clocks_.in_step(memory_), memory_.block_size(), memory_.is_idle());
    // With room for another source, a new seat is taken for a new talker.
    if (knows_all_ && monitor_->moved_at())
      moves_.push_back(memory_.position_of(*monitor_->moved_at()));
    if (monitor_->has_newcomer() || monitor_->moved_at() || find_plug(memory_.audio().samples))
      schedule_.alarm();
    if (monitor_->has_heard_more()) schedule_.hurry();
  }
  due_ = schedule_.due(now_);
  return taken;
}

void Estimator::set_latency(std::int64_t latency) {
  settings_.latency = latency;
  schedule_ = Schedule(settings_.rate, latency, settings_.realtime, now_);
}

// The first plug change, in the first `samples` of the memory, of a microphone that is in use.
std::optional<PlugChange> Estimator::find_plug(std::int64_t samples) const {
  Eigen::ArrayXXf powers = memory_.block_powers().topRows(samples / memory_.block_size());
  powers(Eigen::all, expected_.unplugged) = 0;
  return find_plug_change(powers);
}

// The offset at which a talker moves or a plug is pulled in the first `samples` of the memory. A
// microphone that the others can do without is left out instead, which costs nothing learned.
std::optional<std::int64_t> Estimator::find_change(std::int64_t samples) {
  const std::int64_t block_size = memory_.block_size();
  const int needed = std::max({settings_.sources, expected_.sources, 2});
  expected_.unplugged.clear();
  while (const std::optional<PlugChange> plug = find_plug(samples)) {
    if (std::ssize(settings_.microphones) - std::ssize(expected_.unplugged) <= needed)
      return plug->block * block_size;
    expected_.unplugged.push_back(plug->microphone);
  }
  const std::int64_t offset = moves_.empty() ? 0 : memory_.offset_of(moves_.back());
  return offset >= block_size && offset < samples ? std::optional(offset) : std::nullopt;
}

// Forgets what came before the scene that `position` is in, and returns that scene's length.
std::int64_t Estimator::find_scene(std::int64_t position, Estimate& estimate) {
  std::int64_t samples = memory_.audio().samples;
  while (const std::optional<std::int64_t> offset = find_change(samples)) {
    if (*offset > memory_.offset_of(position) + memory_.block_size()) {
      estimate.valid_until = memory_.position_of(*offset);
      samples = *offset;
      continue;
    }
    const std::int64_t before = memory_.audio().samples;
    memory_.forget_before(*offset);
    samples -= before - memory_.audio().samples;
    expected_.sources = 0;
  }
  return samples;
}

// Analyses the first `samples` of the memory, with the channels brought into step.
std::optional<Analysis> Estimator::analyse_scene(std::int64_t samples, Glimpses glimpses) {
  constexpr int kMostRounds = 3;
  if (clocks_.differ() || samples != glimpses.samples)
    glimpses = Glimpses(clocks_.in_step(memory_).slice(0, samples), settings_.rate, workers_);
  const std::vector<int> delays = find_channel_delays(glimpses);
  for (int round = 1;; ++round) {
    std::optional<Analysis> analysis =
        analyse(clocks_.in_step(memory_).slice(0, samples), delays, settings_, expected_, workers_);
    if (!analysis || !clocks_.refine(memory_, *analysis) || round == kMostRounds) return analysis;
  }
}

void Estimator::describe(const Analysis& analysis, const Eigen::ArrayXX<bool>& heard,
                         Estimate& estimate) {
  constexpr float kLeastPresence = 0.05F;
  const double bin_hz = static_cast<double>(settings_.rate) / estimate.demixing.frame_size();
  const double hop_seconds = static_cast<double>(analysis.hop()) / settings_.rate;
  Fft fft(Signature::kFftSize);
  Eigen::ArrayXd held_back = Eigen::ArrayXd::Zero(estimate.demixing.microphones());  // seconds
  std::ranges::copy(analysis.delays, held_back.begin());
  held_back /= settings_.rate;
  for (int k = 0; k < analysis.sources(); ++k) {
    Signature signature(estimate.demixing, k, bin_hz);
    const Eigen::ArrayXf delays = signature.delays(fft) - (held_back - held_back[0]).cast<float>();
    // Seats are known as they would be heard without drift or delays.
    signature.delay(clocks_.slip() / settings_.rate - held_back);
    estimate.talkers.push_back(
        {signature, delays, hop_seconds * static_cast<double>(heard.col(k).count())});
  }
  seating_.assign(estimate.talkers);
  for (int k = 0; k < analysis.sources(); ++k) {
    Talker& talker = estimate.talkers[k];
    talker.alone = is_clean_track(estimate.demixing, k, talker.microphone);
  }
  // Filters that cannot be exact should serve a talker who has said little as well as the others.
  const Eigen::ArrayXf presence = heard.cast<float>().colwise().mean().max(kLeastPresence);
  for (int k = 0; k < analysis.sources(); ++k)
    amplify_in_covariance(k, 1 / presence[k], estimate.demixing);
  include_delays(analysis.delays, estimate.demixing);
}

Estimate Estimator::estimate(std::int64_t position) {
  constexpr std::int64_t kLatelySeconds = 30;
  constexpr double kWellLearnedSeconds = 4;
  expected_.newcomer = monitor_ && monitor_->has_newcomer();
  monitor_.reset();
  memory_.forget_idle();
  Estimate estimate;
  estimate.position = position;
  Glimpses glimpses(memory_.audio(), settings_.rate, workers_);
  // Drift that is not yet followed looks like a change of seat.
  if (clocks_.search(memory_, glimpses, position)) moves_.clear();
  const std::int64_t samples = find_scene(position, estimate);
  std::erase_if(
      moves_, [&](std::int64_t move) { return move < position - kLatelySeconds * settings_.rate; });
  std::optional<Analysis> analysis = analyse_scene(samples, std::move(glimpses));
  if (clocks_.differ()) estimate.drift = clocks_.drift();
  const int sources =
      analysis && is_convincing(*analysis, samples, settings_) ? analysis->sources() : 0;
  // The last few seconds stay in any case: they may hold the first words of someone new.
  const std::int64_t recent = memory_.offset_of(std::min(position, now_ - 3 * settings_.rate));

  if (sources == 0) {
    estimate.loudest_microphone = loudest_microphone(memory_.block_powers());
    if (analysis) memory_.forget_before(recent);
  } else {
    const Eigen::ArrayXX<bool> heard = find_heard(*analysis);
    estimate.demixing = complete_analysis(*analysis, clocks_.in_step(memory_).slice(0, samples),
                                          settings_, workers_);
    estimate.dry = analysis->dry();
    estimate.cleanup = choose_cleanup(*analysis, heard);
    Demixing watched = Monitor::select(*analysis, estimate.demixing, settings_.rate);
    describe(*analysis, heard, estimate);
    memory_.thin_out(recent, heard, analysis->hop());
    const bool may_grow = sources < output_count(settings_);
    knows_all_ = !may_grow && std::ranges::min(estimate.talkers, {}, &Talker::seconds).seconds >=
                                  kWellLearnedSeconds;
    if (estimate.valid_until == Estimate::kForever)
      monitor_.emplace(*analysis, std::move(watched), may_grow, moves_.size());
  }

  clocks_.forget_audio();

  if (expected_.sources == 0) most_found_ = 0;
  schedule_.estimated(now_, sources == 0 || sources > most_found_);
  most_found_ = std::max(most_found_, sources);
  expected_.sources = sources;
  due_ = false;
  return estimate;
}

}  // namespace bsssep
