// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <array>
#include <mutex>
#include <optional>

#include "handles.h"
#include "settings.h"

namespace bsssep::gst {

inline constexpr GstClockTime kLiveLatency = 10 * GST_MSECOND;
inline constexpr GstClockTime kFileLatency = 30 * GST_SECOND;

// The element's GObject properties. Any thread may call; no call waits for the stream.
class Properties {
 public:
  static void install(GObjectClass* object_class);

  Properties();
  void set(guint id, const GValue* value);
  void get(guint id, GValue* value) const;

  // The library's settings, but for those that depend on the stream: rate, channels, latency and
  // realtime. Throws SettingsError.
  [[nodiscard]] Settings settings() const;
  [[nodiscard]] Output output() const;
  // Empty when the element is to choose.
  [[nodiscard]] std::optional<GstClockTime> latency() const;
  // Empty when no level messages are wanted.
  [[nodiscard]] std::optional<GstClockTime> message_interval() const;

 private:
  enum Id : guint {
    kSources = 1,
    kLatency,
    kMicrophones,
    kReference,
    kOutput,
    kRefine,
    kFrameSize,
    kIca,
    kAlignment,
    kIterations,
    kEmIterations,
    kSpatialRank,
    kThreads,
    kMicPositions,
    kPostMessages,
    kInterval,
    kEnd,
  };

  [[nodiscard]] const GValue* at(Id id) const { return values_[id].get(); }

  static std::array<GParamSpec*, kEnd> specs_;

  mutable std::mutex mutex_;
  std::array<Value, kEnd> values_;
};

}  // namespace bsssep::gst
