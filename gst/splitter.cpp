// SPDX-License-Identifier: LGPL-2.1-or-later

#include "splitter.h"

#include <utility>

#include "caps.h"

namespace bsssep::gst {

Splitter::Splitter(GstElement* element, GstPad* sink, GstPadEventFunction on_source_event,
                   GstPadQueryFunction on_source_query)
    : element_(element),
      sink_(sink),
      pads_(element, on_source_event, on_source_query),
      stream_(element, sink, properties_, pads_) {}

bool Splitter::sink_event(Event event) {
  if (has_flag(event.get(), GST_EVENT_TYPE_SERIALIZED)) {
    stream_.push(std::move(event));
    return true;
  }
  if (event->type == GST_EVENT_FLUSH_START) stream_.cancel();
  return gst_pad_event_default(sink_, GST_OBJECT(element_), event.release());
}

bool Splitter::sink_query(GstQuery* query) {
  if (query->type == GST_QUERY_CAPS) {
    Caps caps(gst_pad_get_pad_template_caps(sink_));
    for (const Object<GstPad>& pad : pads_.all()) caps = narrow_to_peer(std::move(caps), pad.get());
    answer_caps_query(query, std::move(caps));
    return true;
  }
  if (query->type == GST_QUERY_DRAIN) stream_.drain();
  return gst_pad_query_default(sink_, GST_OBJECT(element_), query);
}

bool Splitter::source_event(GstPad* pad, Event event) {
  if (event->type != GST_EVENT_SEEK) {
    return gst_pad_event_default(pad, GST_OBJECT(element_), event.release());
  }
  // One seek on a pipeline arrives through every branch.
  const guint32 seqnum = gst_event_get_seqnum(event.get());
  if (seek_seqnum_.exchange(seqnum) != seqnum) {
    seek_succeeded_ = gst_pad_push_event(sink_, event.release());
  }
  return seek_succeeded_;
}

bool Splitter::source_query(GstPad* pad, GstQuery* query) {
  if (query->type == GST_QUERY_LATENCY) return add_latency(query);
  if (query->type != GST_QUERY_CAPS) return gst_pad_query_default(pad, GST_OBJECT(element_), query);
  Caps caps = narrow_to_peer(Caps(gst_pad_get_pad_template_caps(pad)), sink_);
  if (properties_.output() == Output::kMono) {
    caps.reset(gst_caps_make_writable(caps.release()));
    gst_caps_set_simple(caps.get(), "channels", G_TYPE_INT, 1, nullptr);
  }
  answer_caps_query(query, std::move(caps));
  return true;
}

void Splitter::stop() {
  stream_.stop();
  pads_.stop();
  seek_seqnum_ = GST_SEQNUM_INVALID;
}

bool Splitter::add_latency(GstQuery* query) {
  if (!gst_pad_peer_query(sink_, query)) return false;
  gboolean live = FALSE;
  GstClockTime min = 0;
  GstClockTime max = 0;
  gst_query_parse_latency(query, &live, &min, &max);
  const GstClockTime own = stream_.latency(live);
  gst_query_set_latency(query, live, min + own, GST_CLOCK_TIME_IS_VALID(max) ? max + own : max);
  return true;
}

}  // namespace bsssep::gst
