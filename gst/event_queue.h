// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <utility>

#include "handles.h"

namespace bsssep::gst {

// Serialized events that wait for the audio before them to leave.
class EventQueue {
 public:
  void add(std::int64_t position, Event event) { events_.push_back({position, std::move(event)}); }

  // The frame that the oldest event precedes.
  [[nodiscard]] std::int64_t next_position() const {
    return events_.empty() ? std::numeric_limits<std::int64_t>::max() : events_.front().position;
  }

  // The oldest event if it is due before the frame at `position`, or else null.
  [[nodiscard]] Event take_due(std::int64_t position) {
    if (next_position() > position) return nullptr;
    Event event = std::move(events_.front().event);
    events_.pop_front();
    return event;
  }

  // Keeps only the events that outlive a flush.
  void flush() {
    std::erase_if(events_, [](const Entry& entry) {
      return !has_flag(entry.event.get(), GST_EVENT_TYPE_STICKY) ||
             entry.event->type == GST_EVENT_SEGMENT;
    });
  }

 private:
  struct Entry {
    std::int64_t position;
    Event event;
  };
  std::deque<Entry> events_;
};

}  // namespace bsssep::gst
