// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "separator.h"
#include "support/scene.h"

namespace bsssep::test {

// The element's default latencies, in seconds.
inline constexpr double kFileLatency = 30;
inline constexpr double kLiveLatency = 0.01;

// Linear separation of all the scene's sources, on one thread.
[[nodiscard]] Settings settings_for(const Scene& scene, double latency_seconds);

// Feeds a Separator, and collects what comes out as soon as it is available.
class Driver {
 public:
  explicit Driver(const Settings& settings);

  [[nodiscard]] Separator& separator() { return separator_; }
  // Frames that were pushed and have not come out.
  [[nodiscard]] std::int64_t held() const { return held_; }

  // Makes room for so many samples of each output, so that collecting them takes no time.
  void reserve(std::size_t samples);
  void push(std::span<const float> interleaved);
  // Drains.
  void finish();
  // Hands over what has been collected: [output][interleaved sample].
  Channels take();

 private:
  void collect();

  std::atomic<bool> cancelled_ = false;
  Separator separator_;
  int channels_;
  std::int64_t held_ = 0;
  Channels outputs_;
};

struct Separated {
  Channels outputs;
  std::vector<SourceReport> reports;  // as of the last sample
};

// A whole stream in one buffer.
[[nodiscard]] Separated separate(const Channels& mixture, const Settings& settings);
// The outputs for a scene, with settings_for() it.
[[nodiscard]] Channels separate(const Scene& scene, double latency_seconds);

}  // namespace bsssep::test
