// SPDX-License-Identifier: LGPL-2.1-or-later

#include "stream.h"

#include <algorithm>
#include <string>
#include <utility>

#include "caps.h"
#include "errors.h"

namespace bsssep::gst {
namespace {

bool upstream_is_live(GstPad* sink) {
  const Query query(gst_query_new_latency());
  gboolean live = FALSE;
  if (gst_pad_peer_query(sink, query.get())) {
    gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  }
  return live;
}

void check_segment(const GstSegment& segment) {
  if (segment.format != GST_FORMAT_TIME) {
    throw StreamError(
        "The input is not timed. Put a parser such as wavparse or rawaudioparse before bsssep, or "
        "set format=time on appsrc.");
  }
  if (segment.rate < 0) {
    throw StreamError("Reverse playback cannot be separated. Seek with a positive rate.");
  }
}

}  // namespace

Stream::Stream(GstElement* element, GstPad* sink, const Properties& properties, SourcePads& pads)
    : element_(element), sink_(sink), properties_(properties), pads_(pads) {}

GstFlowReturn Stream::push(Buffer buffer) {
  if (!separation_) return GST_FLOW_NOT_NEGOTIATED;
  check_segment(timeline_.segment());
  check_pads();
  if (stall_watch_) stall_watch_->note_input();
  if (reset_requested_.exchange(false)) separation_->reset();
  separation_->set_message_interval(properties_.message_interval());

  const Mapping mapping(buffer.get(), GST_MAP_READ);
  const std::span<std::byte> bytes = mapping.bytes();
  if (bytes.empty()) return GST_FLOW_OK;
  if (bytes.size() % separation_->frame_bytes() != 0) {
    throw StreamError("A buffer ends in the middle of a frame. Put rawaudioparse before bsssep.");
  }

  GstFlowReturn flow = GST_FLOW_OK;
  const auto frames = static_cast<std::int64_t>(bytes.size() / separation_->frame_bytes());
  if (!timeline_.continues(buffer.get(), frames)) {
    flow = separation_->drain();
    timeline_.begin_stretch();
  }
  if (flow == GST_FLOW_OK) flow = separation_->push(bytes);
  // Part of the buffer may have been left out.
  if (flow != GST_FLOW_OK) timeline_.interrupt();
  return flow;
}

void Stream::push(Event serialized) {
  GstEvent* event = serialized.get();
  switch (event->type) {
    case GST_EVENT_CAPS: {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event, &caps);
      if (caps_ && gst_caps_is_equal(caps, caps_.get())) return;
      configure(caps);
      serialized.reset(gst_event_new_caps(output_caps(caps, separation_->settings().output).get()));
      break;
    }
    case GST_EVENT_SEGMENT: {
      const GstSegment* segment = nullptr;
      gst_event_parse_segment(event, &segment);
      set_segment(*segment);
      break;
    }
    case GST_EVENT_GAP: {
      GstClockTime time = 0;
      GstClockTime duration = 0;
      gst_event_parse_gap(event, &time, &duration);
      drain();
      timeline_.resume_at(time + (GST_CLOCK_TIME_IS_VALID(duration) ? duration : 0));
      break;
    }
    case GST_EVENT_FLUSH_STOP:
      cancelled_ = false;
      pads_.push(std::move(serialized));
      if (separation_) separation_->flush();
      timeline_.resume_at(timeline_.segment().start);
      return;
    case GST_EVENT_EOS:
      check_pads();
      [[fallthrough]];
    case GST_EVENT_STREAM_START:
    case GST_EVENT_STREAM_GROUP_DONE:
    case GST_EVENT_SEGMENT_DONE:
      drain();
      break;
    default:
      break;
  }
  if (separation_) {
    separation_->push(std::move(serialized));
  } else {
    pads_.push(std::move(serialized));
  }
}

void Stream::drain() {
  if (separation_) report_flow(element_, separation_->drain());
  timeline_.interrupt();
}

GstClockTime Stream::latency(bool live) const {
  const GstClockTime latency = latency_;
  if (GST_CLOCK_TIME_IS_VALID(latency)) return latency;
  return wanted_latency(live);
}

void Stream::stop() {
  stall_watch_.reset();
  stall_latency_.reset();
  separation_.reset();
  timeline_ = Timeline();
  caps_.reset();
  latency_ = GST_CLOCK_TIME_NONE;
  cancelled_ = false;
  reset_requested_ = false;
}

void Stream::configure(const GstCaps* caps) {
  drain();
  caps_.reset();
  const AudioFormat format = parse_caps(caps);
  if (separation_ && separation_->settings().rate == format.rate &&
      separation_->settings().channels == format.channels) {
    separation_->set_format(format.samples);  // what was learned still holds
  } else {
    separation_.reset();
    Settings settings = properties_.settings();
    pads_.add_source_settings(settings);
    settings.rate = format.rate;
    settings.channels = format.channels;
    settings.realtime = upstream_is_live(sink_);
    timeline_.set_rate(format.rate);
    settings.latency =
        timeline_.frames_in(stall_latency_.value_or(wanted_latency(settings.realtime)));
    separation_.emplace(element_, pads_, timeline_, settings, format.samples, cancelled_);
    publish_latency(settings.latency);
    if (!properties_.latency() && !settings.realtime && !stall_watch_) {
      stall_watch_.emplace(element_, sink_, [this] { relieve_stall(); });
    }
  }
  caps_.reset(gst_caps_copy(caps));
}

void Stream::set_segment(const GstSegment& segment) {
  // Sources repeat a segment with only its position moved on.
  GstSegment current = timeline_.segment();
  current.position = segment.position;
  if (!gst_segment_is_equal(&segment, &current)) {
    drain();
    timeline_.set_segment(segment);
  }
  check_segment(segment);
}

void Stream::check_pads() const {
  const std::optional<guint> highest = pads_.highest();
  if (!highest) {
    throw SettingsError(
        "No source pad was requested. Link one for each source, as in: bsssep name=s  s.src_0 ! "
        "queue ! ...  s.src_1 ! queue ! ...");
  }
  if (!separation_ || std::cmp_less(*highest, separation_->outputs())) return;
  const std::string cure =
      *highest < kMaxSources
          ? "Set sources=" + std::to_string(*highest + 1) + ", or leave that pad out."
          : "No more than " + std::to_string(kMaxSources) + " can be separated.";
  throw SettingsError("Pad " + pad_name(*highest) + " cannot exist: the last source is on " +
                      pad_name(separation_->outputs() - 1) + ". " + cure);
}

GstClockTime Stream::wanted_latency(bool live) const {
  return properties_.latency().value_or(live ? kLiveLatency : kFileLatency);
}

void Stream::publish_latency(std::int64_t frames) {
  const GstClockTime latency = timeline_.duration_of(frames);
  if (latency_.exchange(latency) == latency) return;
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

void Stream::relieve_stall() {
  if (!separation_ || cancelled_) return;
  const GstClockTime held = timeline_.duration_of(separation_->held());
  if (held <= kLiveLatency) return;
  try {
    // Whatever blocks upstream had room for `held`. Half of that leaves it a margin.
    const GstClockTime lowered = std::max({held / 2, kLiveLatency, separation_->least_latency()});
    if (std::exchange(stall_latency_, lowered) != lowered) {
      warn(element_,
           "Input stopped while " + std::to_string(held / GST_MSECOND) +
               " ms of audio were held, so latency drops to " +
               std::to_string(lowered / GST_MSECOND) +
               " ms, which separates less well. If a branch bypasses bsssep, give it a "
               "queue longer than 30 s, or set latency. If the source is live, set is-live.");
    }
    const std::int64_t frames = timeline_.frames_in(lowered);
    publish_latency(frames);
    report_flow(element_, separation_->set_latency(frames));
  } catch (...) {
    report_exception(element_);
  }
}

}  // namespace bsssep::gst
