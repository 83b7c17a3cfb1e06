// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "estimation/survey.h"
#include "settings.h"
#include "tracking/memory.h"
#include "tracking/monitor.h"
#include "tracking/schedule.h"
#include "tracking/seating.h"

namespace bsssep {

// The sources as they stand at some point of a stream.
struct Estimate {
  static constexpr std::int64_t kForever = std::numeric_limits<std::int64_t>::max();

  Demixing demixing;
  std::vector<Talker> talkers;  // one for each of its sources; none if nobody is heard
  int loudest_microphone = 0;
  std::int64_t valid_until = kForever;  // the position of a change that lies ahead
};

// Learns the sources of a stream, at any latency. Each estimate is made afresh from the memory, so
// none inherits another's mistakes; only the memory and the seating carry over.
class Estimator {
 public:
  // The stream stands at `position`. `settings` are complete (see complete_settings()).
  Estimator(const Settings& settings, std::int64_t position, const Workers& workers);

  // Takes as much of `audio`, which starts at `position`, as completes a block of the memory, and
  // returns how much that is.
  std::int64_t hear(AudioView audio, std::int64_t position);
  // Becomes true only at the end of a block, so that results do not depend on buffer sizes.
  [[nodiscard]] bool due() const { return due_; }
  // No estimate will be due before the stream reaches this position.
  [[nodiscard]] std::int64_t earliest_due() const { return schedule_.earliest(); }
  void set_latency(std::int64_t latency);

  // For the audio from `position` on.
  Estimate estimate(std::int64_t position);

 private:
  struct Analysis;

  [[nodiscard]] int frame_size_for(std::int64_t samples) const;
  std::optional<Analysis> analyse(std::int64_t samples);
  std::optional<Analysis> analyse_scene(std::int64_t position, Estimate& estimate, bool& changed);

  Settings settings_;
  const Workers& workers_;
  int most_sources_;
  Memory memory_;
  Schedule schedule_;
  Seating seating_;
  std::optional<Monitor> monitor_;
  std::int64_t now_;
  bool due_ = false;
  int sources_ = 0;  // in the last estimate
  float activity_ = 1;
  float roughness_ = 1;  // of the room
};

}  // namespace bsssep
