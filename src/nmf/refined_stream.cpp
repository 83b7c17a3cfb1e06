// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/refined_stream.h"

#include <algorithm>
#include <cmath>

#include "complete_settings.h"
#include "nmf/refiner.h"

namespace bsssep {
namespace {

// The refinement's share of the latency; 0 if there is to be none.
std::int64_t refinement_latency(const Settings& settings) {
  // With less, the windows are so many that refining costs far more than the separation does.
  constexpr int kLeastAutoSeconds = 4;
  // From here on the linear stream gives long bursts, which can be refined as they come.
  constexpr int kBurstSeconds = 20;
  const bool worthwhile = settings.latency >= kLeastAutoSeconds * settings.rate &&
                          refines_bins(settings) && output_count(settings) > 1;
  if (settings.refinement == Refinement::kNone ||
      (settings.refinement == Refinement::kAuto && !worthwhile)) {
    return 0;
  }
  if (settings.realtime) return settings.latency / 2;
  const std::int64_t least = std::llround(WindowedStream::kLeastLatencySeconds * settings.rate);
  return settings.latency >= kBurstSeconds * settings.rate ? least
                                                           : std::max(least, settings.latency / 8);
}

Settings linear_settings(Settings settings) {
  const std::int64_t taken = refinement_latency(settings);
  settings.latency -= taken;
  if (taken > 0) settings.refinement = Refinement::kNone;
  return settings;
}

}  // namespace

RefinedStream::RefinedStream(const Settings& settings, const Workers& workers)
    : settings_(settings),
      workers_(workers),
      linear_(linear_settings(settings), workers),
      microphones_(static_cast<int>(settings.microphones.size())),
      separated_(output_count(settings) * image_count(settings)) {
  start_refining();
}

void RefinedStream::start_refining() {
  refinement_.reset();
  const std::int64_t latency = refinement_latency(settings_);
  if (latency == 0) return;
  refinement_.emplace(std::make_unique<Refiner>(settings_), settings_, latency, workers_);
  microphones_.reserve(settings_.latency);
  separated_.reserve(settings_.realtime ? settings_.rate : settings_.latency);
}

void RefinedStream::push(AudioView input, OutputQueue& output) {
  if (!refinement_) return linear_.push(input, output);
  microphones_.append(input);
  linear_.push(input, separated_);
  while (separated_.run_length() > 0) {
    hand_over(*refinement_);
    refinement_->advance(output);
  }
}

void RefinedStream::drain(OutputQueue& output) {
  if (!refinement_) return linear_.drain(output);
  linear_.drain(separated_);
  while (separated_.run_length() > 0) hand_over(*refinement_);
  refinement_->drain(output);
}

void RefinedStream::hand_over(WindowedStream& refinement) {
  const std::int64_t samples = separated_.run_length();
  const AudioView linear = separated_.audio().slice(0, samples);
  const AudioView input = microphones_.view().slice(0, samples);
  const AudioSpan window = refinement.extend(samples, separated_.reports());
  const int sources = output_count(settings_);
  const int images = image_count(settings_);
  for (int k = 0; k < sources; ++k) {
    const SourceReport& report = (*separated_.reports())[k];
    const int microphone = microphone_of(settings_, report.channel);
    const AudioView own = linear.select(images > 1 ? k * images + microphone : k, 1);
    copy(own, window.select(k, 1));
    // An output without a source of its own lacks nothing.
    if (images == 1) {
      copy(report.found ? input.select(microphone, 1) : own, window.select(sources + k, 1));
    }
  }
  if (images > 1) {
    copy(linear, window.select(sources, linear.channels));
    copy(input, window.select(sources + linear.channels, images));
  }
  separated_.drop_front(samples);
  microphones_.drop_front(samples);
}

void RefinedStream::discard() {
  linear_.discard();
  microphones_.clear();
  separated_.drop_front(separated_.audio().samples);
  if (refinement_) refinement_->discard();
}

void RefinedStream::reset() {
  linear_.reset();
  if (refinement_) refinement_->reset();
}

void RefinedStream::set_latency(std::int64_t latency) {
  settings_.latency = latency;
  start_refining();
  linear_.set_latency(linear_settings(settings_).latency);
}

}  // namespace bsssep
