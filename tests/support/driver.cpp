// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/driver.h"

#include <cmath>
#include <utility>

namespace bsssep::test {

Settings settings_for(const Scene& scene, double latency_seconds) {
  Settings settings;
  settings.rate = scene.rate;
  settings.channels = static_cast<int>(scene.mixture.size());
  settings.sources = static_cast<int>(scene.images.size());
  settings.latency = std::lround(latency_seconds * scene.rate);
  settings.threads = 1;
  settings.refinement = Refinement::kNone;
  return settings;
}

Driver::Driver(const Settings& settings)
    : separator_(settings, cancelled_),
      channels_(settings.channels),
      outputs_(separator_.outputs()) {}

void Driver::reserve(std::size_t samples) {
  for (Signal& output : outputs_) {
    const std::size_t size = output.size();
    output.resize(size + samples);  // unlike reserve(), this faults the pages in
    output.resize(size);
  }
}

void Driver::push(std::span<const float> interleaved) {
  separator_.push(interleaved);
  held_ += std::ssize(interleaved) / channels_;
  collect();
}

void Driver::finish() {
  separator_.drain();
  collect();
}

Channels Driver::take() { return std::exchange(outputs_, Channels(outputs_.size())); }

void Driver::collect() {
  while (const std::int64_t frames = separator_.available()) {
    const std::size_t samples = frames * separator_.output_channels();
    for (int k = 0; k < separator_.outputs(); ++k) {
      outputs_[k].resize(outputs_[k].size() + samples);
      separator_.read(k, std::span(outputs_[k]).last(samples));
    }
    separator_.advance(frames);
    held_ -= frames;
  }
}

Separated separate(const Channels& mixture, const Settings& settings) {
  Driver driver(settings);
  driver.push(interleave(mixture));
  driver.finish();
  Separated result{driver.take(), {}};
  for (int k = 0; k < driver.separator().outputs(); ++k) {
    result.reports.push_back(driver.separator().report(k));
  }
  return result;
}

Channels separate(const Scene& scene, double latency_seconds) {
  return separate(scene.mixture, settings_for(scene, latency_seconds)).outputs;
}

}  // namespace bsssep::test
