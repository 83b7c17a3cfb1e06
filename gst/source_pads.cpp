// SPDX-License-Identifier: LGPL-2.1-or-later

#include "source_pads.h"

#include <algorithm>
#include <utility>

#include "source_pad.h"

namespace bsssep::gst {
namespace {

std::optional<guint> parse_pad_name(const char* name) {
  guint64 source = 0;
  if (!g_str_has_prefix(name, "src_") ||
      !g_ascii_string_to_unsigned(name + 4, 10, 0, G_MAXINT - 1, &source, nullptr)) {
    return std::nullopt;
  }
  return source;
}

void copy_settings(GstPad* from, GstPad* to) {
  guint count = 0;
  const Handle<GParamSpec*, g_free> specs(
      g_object_class_list_properties(G_OBJECT_GET_CLASS(from), &count));
  for (const GParamSpec* spec : std::span(specs.get(), count)) {
    const bool settable =
        (spec->flags & (G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY)) == G_PARAM_WRITABLE;
    if (!settable || spec->owner_type == GST_TYPE_OBJECT) continue;
    Value value;
    g_object_get_property(G_OBJECT(from), spec->name, value.get());
    g_object_set_property(G_OBJECT(to), spec->name, value.get());
  }
}

}  // namespace

std::string pad_name(guint source) { return "src_" + std::to_string(source); }

SourcePads::SourcePads(GstElement* element, GstPadEventFunction on_event,
                       GstPadQueryFunction on_query)
    : element_(element),
      on_event_(on_event),
      on_query_(on_query),
      flows_(gst_flow_combiner_new()) {}

GstPad* SourcePads::request(const char* name) {
  std::unique_lock lock(mutex_);
  std::optional<guint> source = 0;
  if (name != nullptr && !g_str_equal(name, "src_%u")) {
    source = parse_pad_name(name);
  } else {
    while (slot(*source).requested) ++*source;
  }
  if (!source || std::exchange(slot(*source).requested, true)) return nullptr;
  GstPad* pad = slot(*source).pad.get();
  gst_pad_set_active(pad, TRUE);
  sticky_.store_on(pad);
  gst_flow_combiner_add_pad(flows_.get(), pad);
  lock.unlock();

  gst_element_add_pad(element_, pad);
  gst_child_proxy_child_added(GST_CHILD_PROXY(element_), G_OBJECT(pad), GST_PAD_NAME(pad));
  return pad;
}

void SourcePads::release(GstPad* pad) {
  std::unique_lock lock(mutex_);
  const std::optional<guint> source = source_of(pad);
  if (!source) return;
  // A later request gets a fresh pad, as a push to this one may still be under way.
  const Slot old = std::exchange(slot(*source), Slot{make_pad(*source)});
  copy_settings(pad, slot(*source).pad.get());
  gst_flow_combiner_remove_pad(flows_.get(), pad);
  lock.unlock();

  gst_child_proxy_child_removed(GST_CHILD_PROXY(element_), G_OBJECT(pad), GST_PAD_NAME(pad));
  gst_pad_set_active(pad, FALSE);
  gst_element_remove_pad(element_, pad);
}

Object<GstPad> SourcePads::child(const char* name) {
  const std::optional<guint> source = parse_pad_name(name);
  const std::lock_guard lock(mutex_);
  return source ? hold(slot(*source).pad.get()) : nullptr;
}

std::vector<Object<GstPad>> SourcePads::all() const {
  const std::lock_guard lock(mutex_);
  return requested();
}

Object<GstPad> SourcePads::find(guint source) const {
  const std::lock_guard lock(mutex_);
  const auto entry = slots_.find(source);
  return entry != slots_.end() && entry->second.requested ? hold(entry->second.pad.get()) : nullptr;
}

std::optional<guint> SourcePads::highest() const {
  const std::lock_guard lock(mutex_);
  std::optional<guint> highest;
  for (const auto& [source, slot] : slots_) {
    if (slot.requested) highest = source;
  }
  return highest;
}

void SourcePads::add_source_settings(Settings& settings) const {
  std::map<guint, Object<GstPad>> pads;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [source, slot] : slots_) pads[source] = hold(slot.pad.get());
  }
  std::optional<guint> last_modelled;
  for (const auto& [source, pad] : pads) {
    SourceSettings own = source_settings(pad.get());
    if (own.model) last_modelled = source;
    if (source < kMaxSources) {
      settings.per_source[source] = std::move(own);
    } else if (own.model) {
      throw SettingsError(pad_name(source) + " has a model, but the last pad that can exist is " +
                          pad_name(kMaxSources - 1) + ".");
    }
  }
  if (settings.sources > 0 || !last_modelled) return;
  const guint last = std::max({*last_modelled, highest().value_or(0), 1U});
  settings.sources = static_cast<int>(std::min<guint>(last + 1, kMaxSources));
}

GstFlowReturn SourcePads::push(GstPad* pad, Buffer buffer) {
  const GstFlowReturn flow = gst_pad_push(pad, buffer.release());
  const std::lock_guard lock(mutex_);
  // A pad that was released meanwhile is flushing, which must not stop the others.
  return source_of(pad) ? gst_flow_combiner_update_pad_flow(flows_.get(), pad, flow) : GST_FLOW_OK;
}

void SourcePads::push(Event event) {
  event = event_for_sources(std::move(event));
  std::unique_lock lock(mutex_);
  sticky_.update(event.get());
  const std::vector<Object<GstPad>> pads = requested();
  lock.unlock();

  // Refusals are not lost: they come back as the flow of the next buffer.
  for (const Object<GstPad>& pad : pads) {
    gst_pad_push_event(pad.get(), event_for_pad(event.get(), pad.get()).release());
  }

  if (event->type == GST_EVENT_FLUSH_STOP) {
    lock.lock();
    gst_flow_combiner_reset(flows_.get());
    // The pads dropped whatever was sent while they were flushing.
    for (const Object<GstPad>& pad : pads) sticky_.store_on(pad.get());
    lock.unlock();
  }
}

void SourcePads::stop() {
  const std::lock_guard lock(mutex_);
  sticky_.clear();
  gst_flow_combiner_reset(flows_.get());
}

Object<GstPad> SourcePads::make_pad(guint source) const {
  Object<GstPad> pad = hold(gst_pad_new_from_template(
      gst_element_get_pad_template(element_, "src_%u"), pad_name(source).c_str()));
  gst_pad_set_event_function(pad.get(), on_event_);
  gst_pad_set_query_function(pad.get(), on_query_);
  return pad;
}

SourcePads::Slot& SourcePads::slot(guint source) {
  Slot& slot = slots_[source];
  if (!slot.pad) slot.pad = make_pad(source);
  return slot;
}

std::vector<Object<GstPad>> SourcePads::requested() const {
  std::vector<Object<GstPad>> pads;
  for (const auto& [source, slot] : slots_) {
    if (slot.requested) pads.push_back(hold(slot.pad.get()));
  }
  return pads;
}

std::optional<guint> SourcePads::source_of(const GstPad* pad) const {
  for (const auto& [source, slot] : slots_) {
    if (slot.pad.get() == pad) return source;
  }
  return std::nullopt;
}

}  // namespace bsssep::gst
