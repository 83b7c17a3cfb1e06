// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/base/gstflowcombiner.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "handles.h"
#include "settings.h"
#include "sticky_events.h"

namespace bsssep::gst {

[[nodiscard]] std::string pad_name(guint source);

// The element's request pads. Any thread may call, and no lock is held while pushing.
class SourcePads {
 public:
  SourcePads(GstElement* element, GstPadEventFunction on_event, GstPadQueryFunction on_query);

  // A null name takes the lowest free index. Gives null if the name is malformed or taken.
  GstPad* request(const char* name);
  void release(GstPad* pad);
  // The pad of that name, which is made if need be but not added to the element, so that a source
  // can have settings without being wanted. Null if the name is malformed.
  [[nodiscard]] Object<GstPad> child(const char* name);

  // The requested pads, in order.
  [[nodiscard]] std::vector<Object<GstPad>> all() const;
  // Null if it has not been requested.
  [[nodiscard]] Object<GstPad> find(guint source) const;
  [[nodiscard]] std::optional<guint> highest() const;

  // Adds each source's settings, requested or not, and loads the models. With models there is no
  // counting, so `sources` 0 becomes as many as have a model or a pad, and at least 2. Throws
  // SettingsError and ModelFileError.
  void add_source_settings(Settings& settings) const;

  // Gives the flow of all pads combined.
  GstFlowReturn push(GstPad* pad, Buffer buffer);
  // Sends a serialized event on every pad, and keeps it for late ones if it is sticky.
  void push(Event event);
  // Forgets the stream.
  void stop();

 private:
  struct Slot {
    Object<GstPad> pad;
    bool requested = false;
  };

  [[nodiscard]] Object<GstPad> make_pad(guint source) const;
  // These need the lock.
  Slot& slot(guint source);
  [[nodiscard]] std::vector<Object<GstPad>> requested() const;
  [[nodiscard]] std::optional<guint> source_of(const GstPad* pad) const;

  GstElement* const element_;
  const GstPadEventFunction on_event_;
  const GstPadQueryFunction on_query_;

  mutable std::mutex mutex_;
  std::map<guint, Slot> slots_;
  StickyEvents sticky_;
  Handle<GstFlowCombiner, gst_flow_combiner_free> flows_;
};

}  // namespace bsssep::gst
