// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <optional>

#include "linear/linear_stream.h"
#include "nmf/windowed_stream.h"

namespace bsssep {

// A LinearStream, followed by a Refiner if the settings call for one. The two share the latency.
// See Separator for the verbs.
class RefinedStream {
 public:
  // `settings` are complete. `workers` must outlive it.
  RefinedStream(const Settings& settings, const Workers& workers);

  // `input` has the microphones only.
  void push(AudioView input, OutputQueue& output);
  void drain(OutputQueue& output);
  void discard();
  void reset();
  // Nothing may be held.
  void set_latency(std::int64_t latency);

 private:
  void start_refining();
  // Moves one run of the linear output, with its input, to `refinement`.
  void hand_over(WindowedStream& refinement);

  Settings settings_;
  const Workers& workers_;
  LinearStream linear_;
  Audio microphones_;  // the input that linear_ holds or separated_ has
  OutputQueue separated_;
  std::optional<WindowedStream> refinement_;
};

}  // namespace bsssep
