// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "core/cancelled.h"
#include "settings.h"
#include "source_report.h"

namespace bsssep {

// Splits a stream of microphone signals into one stream per source. Sample n of every output
// belongs to sample n of the input. One thread at a time may call it.
class Separator {
 public:
  // Throws SettingsError. Any thread may set `cancelled`, which must outlive the separator: push()
  // and drain() then throw Cancelled promptly, and discard() makes the separator usable again.
  Separator(const Settings& settings, const std::atomic<bool>& cancelled);
  ~Separator();
  Separator(const Separator&) = delete;
  Separator& operator=(const Separator&) = delete;

  // Outputs that can carry a source: `sources`, or as many as could be counted.
  [[nodiscard]] int outputs() const;
  // Channels of each output: 1, or the input's for Output::kImage.
  [[nodiscard]] int output_channels() const;

  // Takes interleaved frames. On return at most `latency` of the input is still unavailable.
  void push(std::span<const float> interleaved);
  // Ends a stretch of continuous audio and makes all of it available. What was learned is kept.
  void drain();
  // Drops held and available audio. What was learned is kept.
  void discard();
  // Forgets what was learned. No audio is lost.
  void reset();
  // Drains, and holds at most `latency` samples from then on.
  void set_latency(std::int64_t latency);

  // Frames that can be read now and that share one report. More may follow after advance().
  [[nodiscard]] std::int64_t available() const;
  // Copies the oldest available frames of one output, as many as fill `interleaved`.
  void read(int output, std::span<float> interleaved) const;
  // Describes the source in the frames that read() gives.
  [[nodiscard]] const SourceReport& report(int output) const;
  // Moves every output on by `frames`, at most available().
  void advance(std::int64_t frames);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bsssep
