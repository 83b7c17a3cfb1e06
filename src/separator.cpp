// SPDX-License-Identifier: LGPL-2.1-or-later
#include "separator.h"

#include <algorithm>
#include <variant>

#include "complete_settings.h"
#include "core/denormals.h"
#include "core/microphone_reader.h"
#include "nmf/refined_stream.h"
#include "nmf/spatial_solver.h"

namespace bsssep {
namespace {

// Both have the verbs of a Separator.
using Stream = std::variant<RefinedStream, WindowedStream>;

Stream make_stream(const Settings& settings, const Workers& workers) {
  if (!needs_nmf(settings)) return Stream(std::in_place_type<RefinedStream>, settings, workers);
  return Stream(std::in_place_type<WindowedStream>, std::make_unique<SpatialSolver>(settings),
                settings, settings.latency, workers);
}

}  // namespace

struct Separator::State {
  State(const Settings& given, const std::atomic<bool>& cancelled)
      : settings(complete_settings(given)),
        workers(settings.realtime ? 1 : settings.threads,
                [&cancelled] { return cancelled.load(); }),
        reader(settings.channels, settings.microphones),
        stream(make_stream(settings, workers)),
        output(output_count(settings) * image_count(settings)) {
    output.reserve(settings.realtime ? settings.rate : settings.latency);
  }

  Settings settings;
  Workers workers;
  MicrophoneReader reader;
  Stream stream;
  OutputQueue output;
};

Separator::Separator(const Settings& settings, const std::atomic<bool>& cancelled)
    : state_(std::make_unique<State>(settings, cancelled)) {}

Separator::~Separator() = default;

int Separator::outputs() const { return output_count(state_->settings); }

int Separator::output_channels() const {
  return state_->settings.output == Output::kImage ? state_->settings.channels : 1;
}

void Separator::push(std::span<const float> interleaved) {
  const FlushDenormals flush;
  while (!interleaved.empty())
    std::visit([&](auto& stream) { stream.push(state_->reader.take(interleaved), state_->output); },
               state_->stream);
}

void Separator::drain() {
  const FlushDenormals flush;
  std::visit([&](auto& stream) { stream.drain(state_->output); }, state_->stream);
}

void Separator::discard() {
  std::visit([&](auto& stream) { stream.discard(); }, state_->stream);
  state_->output.drop_front(state_->output.audio().samples);
  state_->reader.restart();
}

void Separator::reset() {
  const FlushDenormals flush;
  std::visit([&](auto& stream) { stream.reset(); }, state_->stream);
}

void Separator::set_latency(std::int64_t latency) {
  const FlushDenormals flush;
  Settings changed = state_->settings;
  changed.latency = latency;
  state_->settings = complete_settings(changed);
  drain();
  std::visit([&](auto& stream) { stream.set_latency(latency); }, state_->stream);
}

std::int64_t Separator::available() const { return state_->output.run_length(); }

void Separator::read(int output, std::span<float> interleaved) const {
  const Settings& settings = state_->settings;
  const AudioView audio = state_->output.audio();
  const int channels = output_channels();
  if (settings.output == Output::kMono) {
    std::copy_n(audio[output].begin(), interleaved.size(), interleaved.begin());
  } else {
    std::ranges::fill(interleaved, 0.F);
    for (int m = 0; m < image_count(settings); ++m) {
      const float* image = audio[output * image_count(settings) + m].data();
      for (std::size_t i = settings.microphones[m]; i < interleaved.size(); i += channels)
        interleaved[i] = *image++;
    }
  }
  state_->reader.mute_faults(interleaved, channels);
}

const SourceReport& Separator::report(int output) const {
  return (*state_->output.reports())[output];
}

void Separator::advance(std::int64_t frames) {
  state_->output.drop_front(frames);
  state_->reader.advance(frames);
}

}  // namespace bsssep
