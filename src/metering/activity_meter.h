// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace bsssep {

// The mean of the squared samples; full scale is 1. `samples` must not be empty.
[[nodiscard]] float mean_power(std::span<const float> samples);

// Power in dB relative to full scale. Digital silence reads -200.
[[nodiscard]] double decibels(double power);

// Decides which separated outputs carry a source that is sounding now, as opposed to steady noise
// or what leaks in from another output. All thresholds are relative, so gain does not matter.
class ActivityMeter {
 public:
  ActivityMeter(int rate, int outputs);

  // Takes each output's mean power over the next `frames`, which should span at most 100 ms.
  void update(std::span<const float> powers, std::int64_t frames);
  [[nodiscard]] bool active(int output) const { return tracks_[output].hangover_seconds > 0; }

 private:
  static constexpr double kUnknown = std::numeric_limits<double>::infinity();

  struct Track {
    double power = 0;     // smoothed
    double envelope = 0;  // peaks, decaying as a room's reverberation does
    double voice = 0;     // peaks while no other output was much louder
    // The noise floor is the least power in this period and the one before.
    double minimum = kUnknown;
    double earlier_minimum = kUnknown;
    double hangover_seconds = 0;
  };

  double rate_;
  bool started_ = false;
  double period_seconds_ = 0;
  std::vector<Track> tracks_;
};

}  // namespace bsssep
