// SPDX-License-Identifier: LGPL-2.1-or-later

#include "stall_watch.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "handles.h"

namespace bsssep::gst {
namespace {

constexpr std::chrono::milliseconds kTick(250);
constexpr int kStallTicks = std::chrono::seconds(2) / kTick;

// A pipeline that is still on its way to PAUSED may be waiting for the very audio that is held.
bool rests_in_pause(GstElement* element) {
  Object<GstObject> top(GST_OBJECT(gst_object_ref(element)));
  while (GstObject* parent = gst_object_get_parent(top.get())) top.reset(parent);
  GstState state = GST_STATE_NULL;
  return gst_element_get_state(GST_ELEMENT(top.get()), &state, nullptr, 0) !=
             GST_STATE_CHANGE_ASYNC &&
         state != GST_STATE_PLAYING;
}

}  // namespace

StallWatch::StallWatch(GstElement* element, GstPad* sink, std::function<void()> on_stall)
    : element_(element),
      sink_(sink),
      on_stall_(std::move(on_stall)),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void StallWatch::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  int quiet_ticks = 0;
  while (!sleeper.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    if (rests_in_pause(element_) || !GST_PAD_STREAM_TRYLOCK(sink_)) {
      quiet_ticks = 0;
      continue;
    }
    quiet_ticks = fed_.exchange(false) ? 0 : quiet_ticks + 1;
    if (quiet_ticks == kStallTicks) on_stall_();
    GST_PAD_STREAM_UNLOCK(sink_);
  }
}

}  // namespace bsssep::gst
