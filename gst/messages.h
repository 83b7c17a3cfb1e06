// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

#include "source_report.h"
#include "timeline.h"

namespace bsssep::gst {

// Tells the application about the sources, through the bus.
class Messages {
 public:
  Messages(GstElement* element, const Timeline& timeline, int microphones);

  // Says, once for each source, that it was found and has no pad.
  void announce(int source, std::int64_t position);
  void forget_announcements() { announced_.reset(); }

  // Empty turns level messages off.
  void set_interval(std::optional<GstClockTime> interval);
  // Frames until level messages are due; at least 1.
  [[nodiscard]] std::int64_t room() const;
  // Adds one source's next `frames` to the interval.
  void measure(int source, const SourceReport& report, float power, bool active,
               std::int64_t frames);
  // Follows measure() for all sources, and posts if the interval is full.
  void advance(std::int64_t position, std::int64_t frames);
  // Posts what there is of the interval.
  void finish_interval();

 private:
  struct Tally {
    SourceReport report{.spare = true, .azimuth = std::nullopt};
    double energy = 0;
    std::int64_t active_frames = 0;
  };

  [[nodiscard]] Structure describe(const char* name, int source, std::int64_t position) const;
  void post_level(int source) const;
  void post(Structure fields) const;

  GstElement* element_;
  const Timeline& timeline_;
  int microphones_;
  std::bitset<kMaxSources> announced_;

  std::int64_t interval_frames_ = 0;  // 0 is off
  std::int64_t start_ = 0;
  std::int64_t frames_ = 0;
  std::array<Tally, kMaxSources> tallies_;
};

}  // namespace bsssep::gst
