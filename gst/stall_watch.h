// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <functional>
#include <thread>

namespace bsssep::gst {

// Notices when a sink pad has had no input for two seconds. Time does not count while the streaming
// thread is at work or blocked downstream, or while the pipeline rests in PAUSED.
class StallWatch {
 public:
  // `on_stall` runs on the watch's thread, with the pad's stream lock held.
  StallWatch(GstElement* element, GstPad* sink, std::function<void()> on_stall);

  void note_input() { fed_.store(true, std::memory_order_relaxed); }

 private:
  void watch(const std::stop_token& stop);

  GstElement* element_;
  GstPad* sink_;
  std::function<void()> on_stall_;
  std::atomic<bool> fed_ = false;
  std::jthread thread_;
};

}  // namespace bsssep::gst
