// SPDX-License-Identifier: LGPL-2.1-or-later

#include "pipeline.h"

#include <atomic>
#include <csignal>
#include <string>

namespace bsssep::split {
namespace {

std::atomic<bool> interrupted = false;

// Values of decodebin's GstAutoplugSelectResult, which has no public header.
enum AutoplugChoice { kTry = 0, kExpose = 1 };

// Pictures are left undecoded and unlinked.
AutoplugChoice choose_decoder(GstElement* /*decoder*/, GstPad* /*pad*/, GstCaps* /*caps*/,
                              GstElementFactory* factory, gpointer /*data*/) {
  constexpr GstElementFactoryListType kPictureDecoder = GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                        GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                                        GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE;
  return gst_element_factory_list_is_type(factory, kPictureDecoder) ? kExpose : kTry;
}

void link_audio(GstElement* /*decoder*/, GstPad* pad, GstPad* sink) {
  const gst::Caps caps(gst_pad_query_caps(pad, nullptr));
  if (gst_caps_get_size(caps.get()) > 0 && !gst_pad_is_linked(sink) &&
      gst_structure_has_name(gst_caps_get_structure(caps.get(), 0), "audio/x-raw")) {
    gst_pad_link_full(pad, sink, GST_PAD_LINK_CHECK_HIERARCHY);
  }
}

void require_audio(GstElement* decoder, GstPad* sink) {
  if (gst_pad_is_linked(sink)) return;
  GST_ELEMENT_ERROR(decoder, STREAM, WRONG_TYPE, ("It has no audio that can be decoded."),
                    (nullptr));
}

// Of an error or a warning.
std::string text_of(GstMessage* message) {
  const auto* error = static_cast<const GError*>(
      g_value_get_boxed(gst_structure_get_value(gst_message_get_structure(message), "gerror")));
  return error->message;
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(signal, [](int /*signal*/) { interrupted = true; });
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, as a full disk does
}

Pipeline::Pipeline() : pipeline_(gst::hold(gst_pipeline_new(nullptr))) {}

Pipeline::~Pipeline() { stop(); }

GstElement* Pipeline::add(const char* factory) {
  GstElement* element = gst_element_factory_make(factory, nullptr);
  if (element == nullptr) {
    throw std::runtime_error(std::string("GStreamer has no element ") + factory +
                             ". Install its base and good plugins.");
  }
  gst_bin_add(GST_BIN(pipeline_.get()), element);
  return element;
}

GstElement* Pipeline::append(GstElement* from, std::initializer_list<const char*> factories) {
  for (const char* factory : factories) {
    GstElement* next = add(factory);
    link(from, next);
    from = next;
  }
  return from;
}

void Pipeline::decode(const std::filesystem::path& file, GstElement* to) {
  GstElement* source = add("filesrc");
  g_object_set(source, "location", file.c_str(), nullptr);
  GstElement* decoder = append(source, {"decodebin"});
  const gst::Object<GstPad> sink(gst_element_get_static_pad(to, "sink"));
  g_signal_connect(decoder, "autoplug-select", G_CALLBACK(choose_decoder), nullptr);
  g_signal_connect(decoder, "pad-added", G_CALLBACK(link_audio), sink.get());
  g_signal_connect(decoder, "no-more-pads", G_CALLBACK(require_audio), sink.get());
}

void Pipeline::run(GstState state, GstMessageType last,
                   const std::function<void(GstMessage*)>& on_message) {
  const gst::Object<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  const bool failed = gst_element_set_state(pipeline_.get(), state) == GST_STATE_CHANGE_FAILURE;
  while (!interrupted) {
    const gst::Message message(gst_bus_timed_pop(bus.get(), 50 * GST_MSECOND));
    if (!message && failed) throw std::runtime_error("The pipeline does not start.");
    if (!message) continue;
    if (message->type == last) return;
    if (message->type == GST_MESSAGE_ERROR) throw std::runtime_error(text_of(message.get()));
    if (!on_message) continue;
    if (message->type == GST_MESSAGE_WARNING) {
      g_printerr("bsssep-split: warning: %s\n", text_of(message.get()).c_str());
    }
    on_message(message.get());
  }
  throw Interrupted();
}

void Pipeline::stop() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

void link(GstElement* from, GstElement* to, const char* from_pad) {
  if (!gst_element_link_pads(from, from_pad, to, nullptr)) {
    throw std::runtime_error(std::string("Cannot link ") + GST_ELEMENT_NAME(from) + " to " +
                             GST_ELEMENT_NAME(to) + ".");
  }
}

}  // namespace bsssep::split
