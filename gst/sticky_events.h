// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <vector>

#include "handles.h"

namespace bsssep::gst {

// The sticky events in force at the outputs. Those on the sink pad will not do for a late source
// pad: they are ahead by all the audio that is held.
class StickyEvents {
 public:
  // Takes account of an event that goes downstream, sticky or not.
  void update(GstEvent* event);
  // Gives a source pad those that it lacks; they go out before its next buffer.
  void store_on(GstPad* pad) const;
  void clear() { events_.clear(); }

 private:
  std::vector<Event> events_;  // in the order in which they must be sent
};

// The event as one source pad sends it: each pad starts a stream of its own.
[[nodiscard]] Event event_for_pad(GstEvent* event, GstPad* pad);

// The event as it applies to the sources: a stream-start with a group for them to share, and tags
// without the mixture's replay gain.
[[nodiscard]] Event event_for_sources(Event event);

}  // namespace bsssep::gst
