// SPDX-License-Identifier: LGPL-2.1-or-later

#include "separation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "complete_settings.h"

namespace bsssep::gst {
namespace {

// Pads take turns in slices that fit a default queue. Given a long run on one pad, a mixer or muxer
// that waits for another pad would block it for good.
constexpr GstClockTime kSlice = 100 * GST_MSECOND;

// RFC 6464: dB below full scale, with 127 for silence.
guint8 level_byte(float power) { return std::lround(std::clamp(-decibels(power), 0.0, 127.0)); }

}  // namespace

Separation::Separation(GstElement* element, SourcePads& pads, const Timeline& timeline,
                       const Settings& settings, GstAudioFormat format,
                       const std::atomic<bool>& cancelled)
    : pads_(pads),
      timeline_(timeline),
      settings_(complete_settings(settings)),
      slice_frames_(timeline.frames_in(kSlice)),
      separator_(settings_, cancelled),
      converter_(format),
      meter_(settings.rate, separator_.outputs()),
      messages_(element, timeline, static_cast<int>(settings_.microphones.size())),
      unwanted_(slice_frames_ * separator_.output_channels()) {}

GstFlowReturn Separation::push(std::span<std::byte> frames) {
  // In pieces, so that memory does not grow with the size of the input's buffers.
  GstFlowReturn flow = GST_FLOW_OK;
  while (!frames.empty() && flow == GST_FLOW_OK) {
    const std::size_t bytes = std::min(frames.size(), slice_frames_ * frame_bytes());
    separator_.push(converter_.decode(frames.first(bytes)));
    received_ += static_cast<std::int64_t>(bytes / frame_bytes());
    frames = frames.subspan(bytes);
    flow = send_available();
  }
  return flow;
}

void Separation::push(Event event) {
  events_.add(received_, std::move(event));
  send_due_events();
}

GstClockTime Separation::least_latency() const {
  return std::llround(least_nmf_seconds(settings_) * GST_SECOND);
}

GstFlowReturn Separation::set_latency(std::int64_t frames) {
  separator_.set_latency(frames);
  return send_available();
}

GstFlowReturn Separation::drain() {
  GstFlowReturn flow = GST_FLOW_OK;
  try {
    if (received_ > 0) separator_.drain();
    flow = send_available();
  } catch (const Cancelled&) {
    flow = GST_FLOW_FLUSHING;
  }
  if (flow != GST_FLOW_OK) separator_.discard();
  end_stretch();
  return flow;
}

void Separation::flush() {
  separator_.discard();
  events_.flush();
  end_stretch();
}

void Separation::reset() {
  separator_.reset();
  meter_ = ActivityMeter(settings_.rate, outputs());
  messages_.forget_announcements();
}

void Separation::end_stretch() {
  messages_.finish_interval();
  sent_ = received_;
  send_due_events();
  sent_ = received_ = 0;
}

void Separation::send_due_events() {
  while (Event event = events_.take_due(sent_)) pads_.push(std::move(event));
}

GstFlowReturn Separation::send_available() {
  GstFlowReturn flow = GST_FLOW_OK;
  while (flow == GST_FLOW_OK && separator_.available() > 0) {
    flow = send_slice(std::min({separator_.available(), slice_frames_, messages_.room(),
                                events_.next_position() - sent_}));
    send_due_events();
  }
  return flow;
}

GstFlowReturn Separation::send_slice(std::int64_t frames) {
  // First, so that a pad requested in answer gets the source from its first sample.
  for (int k = 0; k < outputs(); ++k) {
    // A source with a model is no news: it may have one so as to be left out.
    const bool news = separator_.report(k).found && !settings_.per_source[k].model;
    if (news && !pads_.find(k)) messages_.announce(k, sent_);
  }

  std::array<Object<GstPad>, kMaxSources> pads;
  std::array<Buffer, kMaxSources> buffers;
  for (int k = 0; k < outputs(); ++k) {
    pads[k] = pads_.find(k);
    buffers[k] = read(k, frames, pads[k] != nullptr);
  }
  meter_.update(powers_, frames);
  for (int k = 0; k < outputs(); ++k) {
    const SourceReport& report = separator_.report(k);
    const bool active = !report.spare && meter_.active(k);
    messages_.measure(k, report, powers_[k], active, frames);
    if (!buffers[k]) continue;
    timeline_.stamp(buffers[k].get(), sent_, frames);
    gst_buffer_add_audio_level_meta(buffers[k].get(), level_byte(powers_[k]), active);
    if (report.spare) GST_BUFFER_FLAG_SET(buffers[k].get(), GST_BUFFER_FLAG_GAP);
  }
  messages_.advance(sent_, frames);
  separator_.advance(frames);
  sent_ += frames;

  GstFlowReturn flow = GST_FLOW_OK;
  for (int k = 0; k < outputs(); ++k) {
    if (buffers[k]) flow = pads_.push(pads[k].get(), std::move(buffers[k]));
  }
  return flow;
}

Buffer Separation::read(int source, std::int64_t frames, bool wanted) {
  const auto fill = [&](std::span<float> samples) {
    separator_.read(source, samples);
    powers_[source] = mean_power(samples);
  };
  const std::size_t samples = frames * separator_.output_channels();
  if (wanted) return converter_.encode(samples, fill);
  // Without a pad a source is still metered, as it explains what leaks into the others.
  powers_[source] = 0;
  if (!separator_.report(source).spare) fill(std::span(unwanted_).first(samples));
  return nullptr;
}

}  // namespace bsssep::gst
