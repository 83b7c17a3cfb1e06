// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "event_queue.h"
#include "messages.h"
#include "metering/activity_meter.h"
#include "sample_converter.h"
#include "separator.h"
#include "source_pads.h"
#include "timeline.h"

namespace bsssep::gst {

// Takes audio of one rate and channel count through a Separator and out of the source pads, with
// the events that lie among it. The caller holds the stream lock.
class Separation {
 public:
  Separation(GstElement* element, SourcePads& pads, const Timeline& timeline,
             const Settings& settings, GstAudioFormat format, const std::atomic<bool>& cancelled);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] int outputs() const { return separator_.outputs(); }
  [[nodiscard]] std::size_t frame_bytes() const {
    return converter_.sample_bytes() * settings_.channels;
  }
  // Frames that came in and have not left.
  [[nodiscard]] std::int64_t held() const { return received_ - sent_; }

  // Nothing may be held.
  void set_format(GstAudioFormat format) { converter_ = SampleConverter(format); }
  void set_message_interval(std::optional<GstClockTime> interval) {
    messages_.set_interval(interval);
  }

  GstFlowReturn push(std::span<std::byte> frames);
  // The event leaves after the audio that came before it.
  void push(Event event);
  // Below which NMF-EM cannot work; 0 if these settings can do without it.
  [[nodiscard]] GstClockTime least_latency() const;
  // Sends what is held, and holds at most `frames` from then on.
  GstFlowReturn set_latency(std::int64_t frames);
  // Ends the stretch. Nothing is held afterwards, whatever the flow.
  GstFlowReturn drain();
  // Ends the stretch, and drops the audio and events that a flush drops.
  void flush();
  void reset();

 private:
  void end_stretch();
  void send_due_events();
  GstFlowReturn send_available();
  GstFlowReturn send_slice(std::int64_t frames);
  // Reads one output, into a buffer if it is wanted, and notes its power.
  Buffer read(int source, std::int64_t frames, bool wanted);

  SourcePads& pads_;
  const Timeline& timeline_;
  const Settings settings_;
  const std::int64_t slice_frames_;
  Separator separator_;
  SampleConverter converter_;
  ActivityMeter meter_;
  Messages messages_;
  EventQueue events_;
  std::array<float, kMaxSources> powers_{};  // of the slice being sent
  std::vector<float> unwanted_;              // a slice of a source that has no pad
  // Positions in the stretch.
  std::int64_t received_ = 0;
  std::int64_t sent_ = 0;
};

}  // namespace bsssep::gst
