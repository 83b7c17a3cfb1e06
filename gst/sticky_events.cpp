// SPDX-License-Identifier: LGPL-2.1-or-later

#include "sticky_events.h"

#include <algorithm>
#include <string>

namespace bsssep::gst {
namespace {

bool supersedes(GstEvent* event, GstEvent* old) {
  const bool ends = old->type == GST_EVENT_EOS || old->type == GST_EVENT_STREAM_GROUP_DONE;
  if (event->type == GST_EVENT_FLUSH_STOP) return ends || old->type == GST_EVENT_SEGMENT;
  if (event->type == GST_EVENT_STREAM_START &&
      (ends || gst_event_has_name(old, "GstTagList-stream"))) {
    return true;
  }
  if (event->type != old->type) return false;
  return !has_flag(event, GST_EVENT_TYPE_STICKY_MULTI) ||
         gst_event_has_name(old, gst_structure_get_name(gst_event_get_structure(event)));
}

std::string stream_id(GstEvent* stream_start, GstPad* pad) {
  const gchar* upstream = nullptr;
  gst_event_parse_stream_start(stream_start, &upstream);
  return std::string(upstream) + "/" + GST_PAD_NAME(pad);
}

}  // namespace

void StickyEvents::update(GstEvent* event) {
  std::erase_if(events_, [&](const Event& old) { return supersedes(event, old.get()); });
  if (!has_flag(event, GST_EVENT_TYPE_STICKY)) return;
  const auto later = std::find_if(events_.begin(), events_.end(), [&](const Event& old) {
    return old->type == GST_EVENT_EOS || (event->type != GST_EVENT_EOS && old->type > event->type);
  });
  events_.emplace(later, gst_event_ref(event));
}

void StickyEvents::store_on(GstPad* pad) const {
  const String current(gst_pad_get_stream_id(pad));
  for (const Event& event : events_) {
    const bool started = event->type == GST_EVENT_STREAM_START && current &&
                         stream_id(event.get(), pad) == current.get();
    if (!started) gst_pad_store_sticky_event(pad, event_for_pad(event.get(), pad).get());
  }
}

Event event_for_pad(GstEvent* event, GstPad* pad) {
  if (event->type != GST_EVENT_STREAM_START) return Event(gst_event_ref(event));
  Event start(gst_event_new_stream_start(stream_id(event, pad).c_str()));
  guint group = 0;
  GstStreamFlags flags = GST_STREAM_FLAG_NONE;
  gst_event_parse_group_id(event, &group);
  gst_event_parse_stream_flags(event, &flags);
  gst_event_set_group_id(start.get(), group);
  gst_event_set_stream_flags(start.get(), flags);
  gst_event_set_seqnum(start.get(), gst_event_get_seqnum(event));
  return start;
}

Event event_for_sources(Event event) {
  guint group = 0;
  if (event->type == GST_EVENT_STREAM_START && !gst_event_parse_group_id(event.get(), &group)) {
    event.reset(gst_event_make_writable(event.release()));
    gst_event_set_group_id(event.get(), gst_util_group_id_next());
  } else if (event->type == GST_EVENT_TAG) {
    GstTagList* tags = nullptr;
    gst_event_parse_tag(event.get(), &tags);
    tags = gst_tag_list_copy(tags);
    for (const char* tag : {GST_TAG_TRACK_GAIN, GST_TAG_TRACK_PEAK, GST_TAG_ALBUM_GAIN,
                            GST_TAG_ALBUM_PEAK, GST_TAG_REFERENCE_LEVEL}) {
      gst_tag_list_remove_tag(tags, tag);
    }
    event.reset(gst_event_new_tag(tags));
  }
  return event;
}

}  // namespace bsssep::gst
