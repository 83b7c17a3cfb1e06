// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <optional>

#include "properties.h"
#include "separation.h"
#include "source_pads.h"
#include "stall_watch.h"
#include "timeline.h"

namespace bsssep::gst {

// Everything that arrives at the sink pad: decides when to drain, and what to separate with.
class Stream {
 public:
  Stream(GstElement* element, GstPad* sink, const Properties& properties, SourcePads& pads);

  // With the stream lock. These throw what report_exception() takes.
  GstFlowReturn push(Buffer buffer);
  void push(Event serialized);
  void drain();

  // From any thread, without waiting.
  void cancel() { cancelled_ = true; }
  void request_reset() { reset_requested_ = true; }
  [[nodiscard]] GstClockTime latency(bool live) const;

  // Once the sink pad is inactive. Forgets everything.
  void stop();

 private:
  void configure(const GstCaps* caps);
  void set_segment(const GstSegment& segment);
  void check_pads() const;
  [[nodiscard]] GstClockTime wanted_latency(bool live) const;
  void publish_latency(std::int64_t frames);
  void relieve_stall();

  GstElement* const element_;
  GstPad* const sink_;
  const Properties& properties_;
  SourcePads& pads_;

  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> reset_requested_ = false;
  std::atomic<GstClockTime> latency_ = GST_CLOCK_TIME_NONE;  // none before caps

  // Guarded by the stream lock.
  Caps caps_;
  Timeline timeline_;
  std::optional<Separation> separation_;
  std::optional<GstClockTime> stall_latency_;  // replaces the default after a stall
  std::optional<StallWatch> stall_watch_;
};

}  // namespace bsssep::gst
