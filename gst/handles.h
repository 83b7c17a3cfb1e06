// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>

namespace bsssep::gst {

template <auto Free>
struct FreeWith {
  template <typename T>
  void operator()(T* pointer) const {
    Free(pointer);
  }
};

// Owns one reference to, or the allocation of, a C object.
template <typename T, auto Free>
using Handle = std::unique_ptr<T, FreeWith<Free>>;

struct UnrefMiniObject {
  void operator()(void* object) const { gst_mini_object_unref(GST_MINI_OBJECT_CAST(object)); }
};

template <typename T>
using Object = Handle<T, g_object_unref>;
template <typename T>
using MiniObject = std::unique_ptr<T, UnrefMiniObject>;

using Buffer = MiniObject<GstBuffer>;
using Caps = MiniObject<GstCaps>;
using Error = Handle<GError, g_error_free>;
using Event = MiniObject<GstEvent>;
using Message = MiniObject<GstMessage>;
using Query = MiniObject<GstQuery>;
using String = Handle<gchar, g_free>;
using Structure = Handle<GstStructure, gst_structure_free>;

// Takes a reference of its own, or the floating one of a new object.
template <typename T>
Object<T> hold(T* object) {
  return Object<T>(static_cast<T*>(g_object_ref_sink(object)));
}

// In place of GST_EVENT_IS_STICKY() and its kin, which mix enumerations as C++20 no longer allows.
inline bool has_flag(const GstEvent* event, GstEventTypeFlags flag) {
  return (gst_event_type_get_flags(event->type) & flag) != 0;
}

// A GValue that is unset at the end of its scope.
class Value {
 public:
  Value() = default;
  explicit Value(GType type) { g_value_init(&value_, type); }
  ~Value() { g_value_unset(&value_); }
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;

  [[nodiscard]] GValue* get() { return &value_; }
  [[nodiscard]] const GValue* get() const { return &value_; }

 private:
  GValue value_ = G_VALUE_INIT;
};

// A buffer's bytes, mapped until the end of the scope.
class Mapping {
 public:
  Mapping(GstBuffer* buffer, GstMapFlags flags) : buffer_(buffer) {
    if (!gst_buffer_map(buffer, &info_, flags)) throw std::runtime_error("Cannot map a buffer.");
  }
  ~Mapping() { gst_buffer_unmap(buffer_, &info_); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const {
    return std::as_writable_bytes(std::span(info_.data, info_.size));
  }

 private:
  GstBuffer* buffer_;
  GstMapInfo info_{};
};

}  // namespace bsssep::gst
