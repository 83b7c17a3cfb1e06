// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <atomic>

#include "properties.h"
#include "source_pads.h"
#include "stream.h"

namespace bsssep::gst {

// The state of one bsssep element, and its answers to events and queries.
class Splitter {
 public:
  Splitter(GstElement* element, GstPad* sink, GstPadEventFunction on_source_event,
           GstPadQueryFunction on_source_query);

  [[nodiscard]] Properties& properties() { return properties_; }
  [[nodiscard]] SourcePads& pads() { return pads_; }
  [[nodiscard]] Stream& stream() { return stream_; }

  bool sink_event(Event event);
  bool sink_query(GstQuery* query);
  bool source_event(GstPad* pad, Event event);
  bool source_query(GstPad* pad, GstQuery* query);
  // Once the pads are inactive.
  void stop();

 private:
  bool add_latency(GstQuery* query);

  GstElement* const element_;
  GstPad* const sink_;
  Properties properties_;
  SourcePads pads_;
  Stream stream_;
  std::atomic<guint32> seek_seqnum_ = GST_SEQNUM_INVALID;
  std::atomic<bool> seek_succeeded_ = true;
};

}  // namespace bsssep::gst
