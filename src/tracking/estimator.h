// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "estimation/analysis.h"
#include "settings.h"
#include "source_report.h"
#include "tracking/clocks.h"
#include "tracking/memory.h"
#include "tracking/monitor.h"
#include "tracking/plugs.h"
#include "tracking/schedule.h"
#include "tracking/seating.h"

namespace bsssep {

// The sources as they stand at some point of a stream.
struct Estimate {
  static constexpr std::int64_t kForever = std::numeric_limits<std::int64_t>::max();

  Demixing demixing;
  std::vector<Talker> talkers;  // one for each of its sources; none if nobody is heard
  std::int64_t position = 0;    // for which the demixing holds
  Eigen::ArrayXd drift;         // from there on, see Clocks; empty if there is one clock
  bool dry = false;             // the room has next to no echo
  Cleanup cleanup = Cleanup::kUsual;
  int loudest_microphone = 0;
  std::int64_t valid_until = kForever;  // the position of a change that lies ahead
};

// Learns the sources of a stream, at any latency. Each estimate is made afresh from the memory, so
// none inherits another's mistakes; only the memory, the clocks and the seating carry over.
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
  [[nodiscard]] std::optional<PlugChange> find_plug(std::int64_t samples) const;
  std::optional<std::int64_t> find_change(std::int64_t samples);
  std::int64_t find_scene(std::int64_t position, Estimate& estimate);
  std::optional<Analysis> analyse_scene(std::int64_t samples, Glimpses glimpses);
  void describe(const Analysis& analysis, const Eigen::ArrayXX<bool>& heard, Estimate& estimate);

  Settings settings_;
  const Workers& workers_;

  Memory memory_;
  Clocks clocks_;
  Schedule schedule_;
  Seating seating_;
  std::optional<Monitor> monitor_;
  std::int64_t now_;
  bool due_ = false;
  Expectation expected_;
  int most_found_ = 0;               // sources in any estimate of this scene
  bool knows_all_ = false;           // every output has a source that is well learned
  std::vector<std::int64_t> moves_;  // positions at which one of them changed seat lately
};

}  // namespace bsssep
