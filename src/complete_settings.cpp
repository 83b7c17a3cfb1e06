// SPDX-License-Identifier: LGPL-2.1-or-later
#include "complete_settings.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/microphone_reader.h"
#include "estimation/frame_choice.h"
#include "nmf/moments.h"
#include "nmf/windowed_stream.h"
#include "stft/stft.h"

namespace bsssep {
namespace {

template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (condition) return;
  std::ostringstream text;
  (text << ... << message);
  throw SettingsError(text.str());
}

void check_microphones(const Settings& settings) {
  const std::vector<int>& microphones = settings.microphones;
  for (const int channel : microphones) {
    require(channel >= 0 && channel < settings.channels, "microphones lists channel ", channel,
            ", but the input has channels 0 to ", settings.channels - 1, ". List only those.");
    require(std::ranges::count(microphones, channel) == 1, "microphones lists channel ", channel,
            " twice. List each channel once.");
  }
  require(settings.reference == -1 || std::ranges::count(microphones, settings.reference) == 1,
          "reference is channel ", settings.reference,
          ", which is not one of the microphones. Name one of them, or use -1.");
  require(settings.positions.empty() || settings.positions.size() == microphones.size(),
          "mic-positions has ", settings.positions.size(), " positions for ", microphones.size(),
          " microphones. Give one for each.");
}

int count_models(const Settings& settings) {
  return static_cast<int>(std::ranges::count_if(
      settings.per_source, [](const SourceSettings& own) { return own.model != nullptr; }));
}

void check_sources(const Settings& settings) {
  const int models = count_models(settings);
  for (int k = 0; k < kMaxSources; ++k) {
    const SourceSettings& own = settings.per_source[k];
    require(!own.model || k < settings.sources, "Source ", k, " has a model, but sources is ",
            settings.sources, ". Set sources to ", k + 1, " or more.");
    if (own.model) own.model->validate();
    require(
        own.second_pass <= 0 || needs_nmf(settings), "Source ", k,
        " has a second-pass, which needs models or more sources than microphones. Leave it out.");
  }
  require(settings.microphones.size() > 1 || (models > 0 && models + 1 >= settings.sources),
          "There is only one microphone, and sources are told apart by how they reach several. Use "
          "a recording with two channels or more, or give every source but one a model.");
}

void check_nmf(const Settings& settings) {
  const bool needed = needs_nmf(settings);
  if (!needed && settings.refinement != Refinement::kNmfEm) return;
  const char* job = !needed                      ? "refine=nmf-em"
                    : count_models(settings) > 0 ? "Separating with models"
                                                 : "Separating more sources than microphones";
  require(settings.refinement != Refinement::kNone, job,
          " needs NMF-EM, but refine is none. Set refine=auto.");
  require(!needed || settings.microphones.size() <= kMaxSpatialChannels, job, " takes at most ",
          kMaxSpatialChannels, " microphones. List those to use in microphones.");
  const double least = least_nmf_seconds(settings);
  require(settings.latency >= std::floor(least * settings.rate), job, " needs a latency of ", least,
          " s, and it is ", 1000.0 * static_cast<double>(settings.latency) / settings.rate,
          " ms. Set latency=", std::llround(least * 1e9), " or more.");
}

// A bound on the memory that the linear stream takes.
double mebibytes_needed(const Settings& settings) {
  constexpr double kRememberedSeconds = 48;
  const auto microphones = static_cast<double>(settings.microphones.size());
  const double held = static_cast<double>(settings.latency);
  const double remembered = std::max(held, kRememberedSeconds * settings.rate);
  const double signals = output_count(settings) * image_count(settings);
  const double frame = frame_size_limit(settings);
  const double floats = (held + (3 + Stft::kOverlap) * remembered) * microphones + held * signals +
                        frame * microphones * (3 * microphones + 5 * signals);
  return floats * sizeof(float) / (1 << 20);
}

}  // namespace

Settings complete_settings(Settings settings) {
  constexpr double kMostMebibytes = 8192;
  require(settings.rate >= kMinRate && settings.rate <= kMaxRate, "The rate is ", settings.rate,
          " Hz. Resample to between ", kMinRate, " and ", kMaxRate, " Hz.");
  require(settings.channels >= 1 && settings.channels <= kMaxChannels, "The input has ",
          settings.channels, " channels. At most ", kMaxChannels, " are allowed.");
  if (settings.microphones.empty()) settings.microphones = all_channels(settings.channels);
  check_microphones(settings);
  require(settings.sources >= 0 && settings.sources <= kMaxSources, "sources is ", settings.sources,
          ". At most ", kMaxSources, " are allowed.");
  check_sources(settings);
  require(settings.latency >= std::floor(kMinLatencySeconds * settings.rate) &&
              settings.latency <= std::ceil(kMaxLatencySeconds * settings.rate),
          "latency is ", 1000.0 * static_cast<double>(settings.latency) / settings.rate,
          " ms. Set it, in nanoseconds, to between ", 1000 * kMinLatencySeconds, " ms and ",
          kMaxLatencySeconds, " s.");
  check_nmf(settings);
  require(settings.frame_size == 0 ||
              (settings.frame_size >= kMinFrameSize && settings.frame_size <= kMaxFrameSize &&
               settings.frame_size % Stft::kOverlap == 0),
          "frame-size is ", settings.frame_size, ". Use a multiple of ", Stft::kOverlap, " from ",
          kMinFrameSize, " to ", kMaxFrameSize, ", or 0 to have it chosen.");
  require(mebibytes_needed(settings) <= kMostMebibytes, "These settings would need up to ",
          std::lround(mebibytes_needed(settings)), " MiB of memory, and the limit is ",
          kMostMebibytes,
          " MiB. Use a lower rate, fewer microphones, a shorter latency or output=mono.");
  return settings;
}

int output_count(const Settings& settings) {
  return settings.sources > 0
             ? settings.sources
             : std::min(static_cast<int>(settings.microphones.size()), kMaxSources);
}

int image_count(const Settings& settings) {
  return settings.output == Output::kImage ? static_cast<int>(settings.microphones.size()) : 1;
}

int microphone_of(const Settings& settings, int channel) {
  const auto place = std::ranges::find(settings.microphones, channel);
  return place == settings.microphones.end()
             ? 0
             : static_cast<int>(place - settings.microphones.begin());
}

bool needs_nmf(const Settings& settings) {
  return count_models(settings) > 0 || settings.sources > std::ssize(settings.microphones);
}

double least_nmf_seconds(const Settings& settings) {
  // A refinement leaves the linear stream as much again.
  const int shares = needs_nmf(settings) ? 1 : settings.refinement == Refinement::kNmfEm ? 2 : 0;
  return shares * WindowedStream::kLeastLatencySeconds;
}

bool refines_bins(const Settings& settings) {
  return settings.ica == IcaRule::kAuxiliary && settings.alignment == Alignment::kClustered;
}

int frame_size_limit(const Settings& settings) {
  return settings.frame_size > 0 ? settings.frame_size
                                 : longest_frame_size(settings.rate, settings.latency);
}

}  // namespace bsssep
