// SPDX-License-Identifier: LGPL-2.1-or-later

#include "messages.h"

#include <limits>
#include <utility>

#include "errors.h"
#include "metering/activity_meter.h"
#include "source_pads.h"

namespace bsssep::gst {

Messages::Messages(GstElement* element, const Timeline& timeline, int microphones)
    : element_(element), timeline_(timeline), microphones_(microphones) {}

void Messages::announce(int source, std::int64_t position) {
  if (announced_[source]) return;
  announced_.set(source);
  post(describe("bsssep-source-found", source, position));
  // A synchronous handler may have requested the pad by now.
  const std::string pad = pad_name(source);
  if (Object<GstPad>(gst_element_get_static_pad(element_, pad.c_str()))) return;
  warn(element_, "A source was found that has no pad. Request " + pad + " to receive it.");
}

void Messages::set_interval(std::optional<GstClockTime> interval) {
  const std::int64_t frames = interval ? timeline_.frames_in(*interval) : 0;
  if (frames != interval_frames_) finish_interval();
  interval_frames_ = frames;
}

std::int64_t Messages::room() const {
  return interval_frames_ > 0 ? interval_frames_ - frames_
                              : std::numeric_limits<std::int64_t>::max();
}

void Messages::measure(int source, const SourceReport& report, float power, bool active,
                       std::int64_t frames) {
  if (interval_frames_ == 0) return;
  Tally& tally = tallies_[source];
  tally.report = report;
  tally.energy += static_cast<double>(power) * static_cast<double>(frames);
  if (active) tally.active_frames += frames;
}

void Messages::advance(std::int64_t position, std::int64_t frames) {
  if (interval_frames_ == 0) return;
  if (frames_ == 0) start_ = position;
  frames_ += frames;
  if (frames_ == interval_frames_) finish_interval();
}

void Messages::finish_interval() {
  if (frames_ == 0) return;
  for (int source = 0; source < kMaxSources; ++source) {
    if (!tallies_[source].report.spare) post_level(source);
  }
  tallies_.fill({});
  frames_ = 0;
}

Structure Messages::describe(const char* name, int source, std::int64_t position) const {
  const GstClockTime time = timeline_.time_at(position);
  const GstSegment* segment = &timeline_.segment();
  // clang-format off
  return Structure(gst_structure_new(name,
      "source", G_TYPE_INT, source,
      "pad", G_TYPE_STRING, pad_name(source).c_str(),
      "timestamp", G_TYPE_UINT64, time,
      "stream-time", G_TYPE_UINT64, gst_segment_to_stream_time(segment, GST_FORMAT_TIME, time),
      "running-time", G_TYPE_UINT64, gst_segment_to_running_time(segment, GST_FORMAT_TIME, time),
      nullptr));
  // clang-format on
}

void Messages::post_level(int source) const {
  const auto& [report, energy, active_frames] = tallies_[source];
  Structure fields = describe("bsssep-level", source, start_);
  const GstClockTime duration = timeline_.time_at(start_ + frames_) - timeline_.time_at(start_);
  // clang-format off
  gst_structure_set(fields.get(),
      "duration", G_TYPE_UINT64, duration,
      "rms", G_TYPE_DOUBLE, decibels(energy / static_cast<double>(frames_)),
      "active", G_TYPE_BOOLEAN, static_cast<gboolean>(2 * active_frames >= frames_),
      nullptr);
  // clang-format on
  if (report.found) gst_structure_set(fields.get(), "channel", G_TYPE_INT, report.channel, nullptr);
  if (report.found && report.azimuth) {
    gst_structure_set(fields.get(), "azimuth", G_TYPE_DOUBLE, double{*report.azimuth}, nullptr);
  } else if (report.found) {
    Value delays(GST_TYPE_ARRAY);
    Value delay(G_TYPE_DOUBLE);
    for (const float seconds : std::span(report.delays).first(microphones_)) {
      g_value_set_double(delay.get(), seconds);
      gst_value_array_append_value(delays.get(), delay.get());
    }
    gst_structure_set_value(fields.get(), "delays", delays.get());
  }
  post(std::move(fields));
}

void Messages::post(Structure fields) const {
  gst_element_post_message(element_,
                           gst_message_new_element(GST_OBJECT(element_), fields.release()));
}

}  // namespace bsssep::gst
