// SPDX-License-Identifier: LGPL-2.1-or-later

#include "timeline.h"

namespace bsssep::gst {

// Timestamps that stray by less are jitter. The figure is that of GStreamer's audio sinks.
constexpr GstClockTime kJitter = 40 * GST_MSECOND;

Timeline::Timeline() : align_(gst_audio_stream_align_new(GST_AUDIO_DEF_RATE, kJitter, 0)) {
  gst_segment_init(&segment_, GST_FORMAT_TIME);
}

void Timeline::set_segment(const GstSegment& segment) {
  segment_ = segment;
  resume_at(segment.start);
}

void Timeline::set_rate(int rate) {
  rate_ = rate;
  gst_audio_stream_align_set_rate(align_.get(), rate);
  interrupt();
}

void Timeline::resume_at(GstClockTime time) {
  expected_ = time;
  interrupt();
}

void Timeline::interrupt() { gst_audio_stream_align_mark_discont(align_.get()); }

bool Timeline::continues(const GstBuffer* buffer, std::int64_t frames) {
  const bool flagged =
      GST_BUFFER_IS_DISCONT(buffer) || GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_RESYNC);
  const GstClockTime time = GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer) : expected_;
  GstClockTime aligned = 0;
  GstClockTime duration = 0;
  const bool broken = gst_audio_stream_align_process(align_.get(), flagged, time, frames, &aligned,
                                                     &duration, nullptr);
  expected_ = aligned + duration;
  return !broken;
}

void Timeline::begin_stretch() {
  start_ = gst_audio_stream_align_get_timestamp_at_discont(align_.get());
}

GstClockTime Timeline::time_at(std::int64_t position) const {
  return start_ + duration_of(position);
}

std::int64_t Timeline::frames_in(GstClockTime duration) const {
  return static_cast<std::int64_t>(gst_util_uint64_scale_int(duration, rate_, GST_SECOND));
}

GstClockTime Timeline::duration_of(std::int64_t frames) const {
  return gst_util_uint64_scale_int(frames, GST_SECOND, rate_);
}

void Timeline::stamp(GstBuffer* buffer, std::int64_t position, std::int64_t frames) const {
  GST_BUFFER_PTS(buffer) = time_at(position);
  GST_BUFFER_DURATION(buffer) = time_at(position + frames) - GST_BUFFER_PTS(buffer);
  GST_BUFFER_OFFSET(buffer) = gst_util_uint64_scale_int_round(start_, rate_, GST_SECOND) + position;
  GST_BUFFER_OFFSET_END(buffer) = GST_BUFFER_OFFSET(buffer) + frames;
  if (position == 0) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
}

}  // namespace bsssep::gst
