// SPDX-License-Identifier: LGPL-2.1-or-later

#include "metering/activity_meter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace bsssep {
namespace {

constexpr double kSilence = 1e-20;  // also keeps the decaying states clear of denormals

double power_ratio(double db) { return std::pow(10, db / 10); }

}  // namespace

float mean_power(std::span<const float> samples) {
  // Independent sums let the compiler vectorise without reordering any addition.
  std::array<float, 16> sums{};
  std::size_t n = 0;
  for (; n + sums.size() <= samples.size(); n += sums.size()) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += samples[n + i] * samples[n + i];
  }
  for (; n < samples.size(); ++n) sums[0] += samples[n] * samples[n];
  return std::reduce(sums.begin(), sums.end()) / static_cast<float>(samples.size());
}

double decibels(double power) { return 10 * std::log10(std::max(power, kSilence)); }

ActivityMeter::ActivityMeter(int rate, int outputs) : rate_(rate), tracks_(outputs) {}

void ActivityMeter::update(std::span<const float> powers, std::int64_t frames) {
  constexpr double kSmoothingSeconds = 0.02;
  constexpr double kFloorPeriodSeconds = 2;  // speech has a dip at least this often
  constexpr double kHangoverSeconds = 0.2;   // bridges the stops between syllables
  constexpr double kEnvelopeDbPerSecond = -60;
  constexpr double kVoiceDbPerSecond = -0.1;
  constexpr double kAboveFloor = 8;        // 9 dB
  constexpr double kLeakage = 1.0 / 16;    // -12 dB against the loudest output
  constexpr double kVoiceRange = 1.0 / 8;  // -9 dB against the source's own peaks

  const double seconds = static_cast<double>(frames) / rate_;
  const double memory = std::exchange(started_, true) ? std::exp(-seconds / kSmoothingSeconds) : 0;
  const double envelope_decay = power_ratio(kEnvelopeDbPerSecond * seconds);
  const double voice_decay = power_ratio(kVoiceDbPerSecond * seconds);
  period_seconds_ += seconds;
  const bool new_period = period_seconds_ > kFloorPeriodSeconds;
  if (new_period) period_seconds_ = 0;

  double loudest = 0;
  for (std::size_t k = 0; k < tracks_.size(); ++k) {
    Track& track = tracks_[k];
    const double power = std::isfinite(powers[k]) ? powers[k] : 0;
    track.power = std::max(std::lerp(power, track.power, memory), kSilence);
    track.envelope = std::max(track.power, track.envelope * envelope_decay);
    if (new_period) track.earlier_minimum = std::exchange(track.minimum, kUnknown);
    track.minimum = std::min(track.minimum, track.power);
    loudest = std::max(loudest, track.envelope);
  }

  for (Track& track : tracks_) {
    const bool audible = track.power > kAboveFloor * std::min(track.minimum, track.earlier_minimum);
    const bool prominent = track.power > kLeakage * loudest;
    if (audible && prominent) track.voice = std::max(track.power, track.voice * voice_decay);
    // A quiet talker under a loud one is told from leakage by being at their usual level.
    const bool usual = track.voice > 0 && track.power > kVoiceRange * track.voice;
    track.hangover_seconds =
        audible && (prominent || usual) ? kHangoverSeconds : track.hangover_seconds - seconds;
  }
}

}  // namespace bsssep
