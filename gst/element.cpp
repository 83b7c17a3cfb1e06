// SPDX-License-Identifier: LGPL-2.1-or-later

// The GObject face of the element: every C callback, each handing over to the Splitter.

#include "element.h"

#include "caps.h"
#include "errors.h"
#include "source_pad.h"
#include "splitter.h"

namespace bsssep::gst {
namespace {

struct GstBssSep {
  GstElement parent;
  Splitter* splitter;
};

struct GstBssSepClass {
  GstElementClass parent;
};

void init_child_proxy(gpointer interface, gpointer data);

G_DEFINE_TYPE_WITH_CODE(GstBssSep, gst_bss_sep, GST_TYPE_ELEMENT,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_CHILD_PROXY, init_child_proxy))

Splitter& splitter(gpointer element) { return *static_cast<GstBssSep*>(element)->splitter; }

GstFlowReturn on_buffer(GstPad* /*pad*/, GstObject* element, GstBuffer* buffer) {
  try {
    return splitter(element).stream().push(Buffer(buffer));
  } catch (...) {
    return report_exception(GST_ELEMENT(element));
  }
}

gboolean on_sink_event(GstPad* /*pad*/, GstObject* element, GstEvent* event) {
  return guarded(element, false, [&] { return splitter(element).sink_event(Event(event)); });
}

gboolean on_sink_query(GstPad* /*pad*/, GstObject* element, GstQuery* query) {
  return guarded(element, false, [&] { return splitter(element).sink_query(query); });
}

gboolean on_source_event(GstPad* pad, GstObject* element, GstEvent* event) {
  return guarded(element, false, [&] { return splitter(element).source_event(pad, Event(event)); });
}

gboolean on_source_query(GstPad* pad, GstObject* element, GstQuery* query) {
  return guarded(element, false, [&] { return splitter(element).source_query(pad, query); });
}

GstPad* request_pad(GstElement* element, GstPadTemplate* /*pad_template*/, const gchar* name,
                    const GstCaps* /*caps*/) {
  return guarded<GstPad*>(element, nullptr, [&] { return splitter(element).pads().request(name); });
}

void release_pad(GstElement* element, GstPad* pad) {
  try {
    splitter(element).pads().release(pad);
  } catch (...) {
    report_exception(element);
  }
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  const bool stopping = transition == GST_STATE_CHANGE_PAUSED_TO_READY;
  // Deactivating the sink pad waits for the streaming thread, which may be deep in a solve.
  if (stopping) splitter(element).stream().cancel();
  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS(gst_bss_sep_parent_class)->change_state(element, transition);
  if (stopping) splitter(element).stop();
  return result;
}

void init_child_proxy(gpointer interface, gpointer /*data*/) {
  auto* proxy = static_cast<GstChildProxyInterface*>(interface);
  proxy->get_child_by_name = [](GstChildProxy* element, const gchar* name) {
    return guarded<GObject*>(
        element, nullptr, [&] { return G_OBJECT(splitter(element).pads().child(name).release()); });
  };
  proxy->get_child_by_index = [](GstChildProxy* element, guint index) {
    return guarded<GObject*>(element, nullptr, [&] {
      std::vector<Object<GstPad>> pads = splitter(element).pads().all();
      return index < pads.size() ? G_OBJECT(pads[index].release()) : nullptr;
    });
  };
  proxy->get_children_count = [](GstChildProxy* element) {
    return guarded<guint>(element, 0, [&] { return splitter(element).pads().all().size(); });
  };
}

void reset(GstElement* element) { splitter(element).stream().request_reset(); }

void gst_bss_sep_class_init(GstBssSepClass* type) {
  GObjectClass* object_class = G_OBJECT_CLASS(type);
  object_class->set_property = [](GObject* element, guint id, const GValue* value, GParamSpec*) {
    splitter(element).properties().set(id, value);
  };
  object_class->get_property = [](GObject* element, guint id, GValue* value, GParamSpec*) {
    splitter(element).properties().get(id, value);
  };
  object_class->finalize = [](GObject* element) {
    delete &splitter(element);
    G_OBJECT_CLASS(gst_bss_sep_parent_class)->finalize(element);
  };
  Properties::install(object_class);
  g_signal_new_class_handler("reset", G_TYPE_FROM_CLASS(type),
                             static_cast<GSignalFlags>(G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION),
                             G_CALLBACK(reset), nullptr, nullptr, nullptr, G_TYPE_NONE, 0);

  GstElementClass* element_class = GST_ELEMENT_CLASS(type);
  element_class->request_new_pad = request_pad;
  element_class->release_pad = release_pad;
  element_class->change_state = change_state;
  const Caps caps = template_caps();
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps.get()));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new_with_gtype("src_%u", GST_PAD_SRC, GST_PAD_REQUEST,
                                                     caps.get(), source_pad_type()));
  gst_element_class_set_static_metadata(
      element_class, "Blind source separator", "Filter/Effect/Audio",
      "Separates the signals of several microphones into one stream per talker. Request a pad "
      "for each source and put a queue after it",
      "The bsssep authors");
}

void gst_bss_sep_init(GstBssSep* self) {
  GstElement* element = &self->parent;
  GstPad* sink = gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
  gst_pad_set_chain_function(sink, on_buffer);
  gst_pad_set_event_function(sink, on_sink_event);
  gst_pad_set_query_function(sink, on_sink_query);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink);
  self->splitter = new Splitter(element, sink, on_source_event, on_source_query);
  gst_element_add_pad(element, sink);
}

}  // namespace

GType element_type() { return gst_bss_sep_get_type(); }

}  // namespace bsssep::gst
