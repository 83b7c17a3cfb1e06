// SPDX-License-Identifier: LGPL-2.1-or-later

#include "element/rig.h"

#include <cstring>
#include <sstream>
#include <utility>

#include "support/wav.h"

namespace bsssep::test {
namespace {

constexpr GstClockTime kPatience = 60 * GST_SECOND;

Tap& tap_of(GstPad* pad) { return *static_cast<Tap*>(gst_pad_get_element_private(pad)); }

GstFlowReturn record_buffer(GstPad* pad, GstObject* /*parent*/, GstBuffer* buffer) {
  Tap& tap = tap_of(pad);
  tap.buffers.emplace_back(buffer);
  const gst::Mapping mapping(buffer, GST_MAP_READ);
  tap.bytes.insert(tap.bytes.end(), mapping.bytes().begin(), mapping.bytes().end());
  return tap.on_buffer ? tap.on_buffer() : GST_FLOW_OK;
}

gboolean record_event(GstPad* pad, GstObject* /*parent*/, GstEvent* event) {
  gst::Event owned(event);
  // The others may come from another thread.
  if (gst::has_flag(event, GST_EVENT_TYPE_SERIALIZED)) {
    tap_of(pad).marks.push_back({std::move(owned), tap_of(pad).bytes.size()});
  }
  return TRUE;
}

// Applies a setting such as src_0::model=FILE to `top`, or to each bsssep within it.
void set_on_pad(GstElement* top, std::string setting) {
  const auto set = [](const GValue* element, gpointer text) {
    const std::string& whole = *static_cast<std::string*>(text);
    const std::size_t equals = whole.find('=');
    GObject* pad = nullptr;
    GParamSpec* spec = nullptr;
    ASSERT_TRUE(gst_child_proxy_lookup(GST_CHILD_PROXY(g_value_get_object(element)),
                                       whole.substr(0, equals).c_str(), &pad, &spec));
    gst_util_set_object_arg(gst::Object<GObject>(pad).get(), spec->name, &whole[equals + 1]);
  };
  if (GST_IS_BIN(top)) {
    const gst::Handle<GstIterator, gst_iterator_free> separators(
        gst_bin_iterate_all_by_element_factory_name(GST_BIN(top), "bsssep"));
    gst_iterator_foreach(separators.get(), set, &setting);
  } else {
    gst::Value element(GST_TYPE_ELEMENT);
    g_value_set_object(element.get(), top);
    set(element.get(), &setting);
  }
}

gst::Object<GstElement> parse(const std::string& text) {
  // GStreamer 1.22's parser leaks a pad whose property it sets, so those are set afterwards.
  std::string description;
  std::vector<std::string> pad_settings;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word.starts_with("src_") && word.find("::") != std::string::npos) {
      pad_settings.push_back(word);
    } else {
      description += word + " ";
    }
  }
  GError* failure = nullptr;
  GstElement* element =
      gst_parse_launch_full(description.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &failure);
  if (const gst::Error error{failure}) throw std::runtime_error(error->message);
  gst::Object<GstElement> held = gst::hold(element);
  for (const std::string& setting : pad_settings) set_on_pad(element, setting);
  return held;
}

}  // namespace

std::string Configuration::job() const {
  return "sources=" + std::to_string(sources) + " " + properties + (models ? duet_models() : "");
}

// NMF-EM cannot work in 10 ms: there refine=auto does without it, and asking for it is refused.
std::vector<Configuration> configurations() {
  return {{"Linear10ms", "refine=none", 10 * GST_MSECOND},
          {"Auto10ms", "refine=auto", 10 * GST_MSECOND},
          {"Linear30s", "refine=none", 30 * GST_SECOND},
          {"Refined2s", "refine=nmf-em", 2 * GST_SECOND},
          {"Refined30s", "refine=auto", 30 * GST_SECOND},
          {"Models2s", "", 2 * GST_SECOND, true},
          {"Crowded30s", "", 30 * GST_SECOND, false, 3}};
}

std::string learn(const Signal& solo, int rate, const std::filesystem::path& model,
                  const std::string& properties) {
  const ScratchFolder folder{};
  const std::filesystem::path audio = folder.path() / "solo.wav";
  write_wav(audio, {rate, {solo}});
  return Launch("filesrc location=" + audio.string() +
                " ! wavparse ! bsslearn location=" + model.string() + " " + properties)
      .play();
}

const std::string& duet_models() {
  static const ScratchFolder folder{};
  static const std::string properties = [] {
    std::string text;
    for (int k = 0; k < 2; ++k) {
      const std::filesystem::path model = folder.path() / std::to_string(k);
      EXPECT_EQ(learn(duet().images[k][k], kRate, model, "components=16"), "");
      text += " src_" + std::to_string(k) + "::model=" + model.string();
    }
    return text;
  }();
  return properties;
}

const Scene& duet() {
  static const Scene scene = synthetic_scene(close_layout(2), kRate, 6);
  return scene;
}

const Scene& trio() {
  static const Scene scene = synthetic_scene(array_layout(3, 2), kRate, 12);
  return scene;
}

Signal frames_of(const Scene& scene, std::int64_t from, std::int64_t count) {
  Signal frames;
  for (std::int64_t n = from; n < from + count; ++n) {
    for (const Signal& channel : scene.mixture) frames.push_back(channel[n % channel.size()]);
  }
  return frames;
}

Signal duet_frames(std::int64_t from, std::int64_t count) { return frames_of(duet(), from, count); }

GstClockTime time_of(std::int64_t frames) { return frames * GST_SECOND / kRate; }

bool BusLog::wait_for(int types) {
  while (GstMessage* message = gst_bus_timed_pop(bus(), kPatience)) {
    messages_.emplace_back(message);
    if ((message->type & types) != 0) return true;
  }
  return false;
}

std::vector<GstMessage*> BusLog::all(GstMessageType type) {
  while (GstMessage* message = gst_bus_pop(bus())) messages_.emplace_back(message);
  std::vector<GstMessage*> found;
  for (const gst::Message& message : messages_) {
    if (message->type == type) found.push_back(message.get());
  }
  return found;
}

std::vector<const GstStructure*> BusLog::named(const char* name) {
  std::vector<const GstStructure*> found;
  for (GstMessage* message : all(GST_MESSAGE_ELEMENT)) {
    if (gst_message_has_name(message, name)) found.push_back(gst_message_get_structure(message));
  }
  return found;
}

std::string BusLog::texts(GstMessageType type) {
  std::string lines;
  for (GstMessage* message : all(type)) {
    GError* error = nullptr;
    (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
        message, &error, nullptr);
    lines += std::string(gst::Error(error)->message) + "\n";
  }
  return lines;
}

Signal Tap::floats() const {
  Signal samples(bytes.size() / sizeof(float));
  if (!samples.empty()) std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(float));
  return samples;
}

std::vector<const Tap::Mark*> Tap::marks_of(GstEventType type) const {
  std::vector<const Mark*> found;
  for (const Mark& mark : marks) {
    if (mark.event->type == type) found.push_back(&mark);
  }
  return found;
}

std::string Tap::caps() const {
  return gst::String(gst_caps_to_string(gst::Caps(gst_pad_get_current_caps(sink.get())).get()))
      .get();
}

Rig::Rig(const std::string& properties, int pads) : log_(gst::Object<GstBus>(gst_bus_new())) {
  const gst::Object<GstElement> element = parse("bsssep " + properties);
  gst_element_set_bus(element.get(), log_.bus());
  harness_.reset(gst_harness_new_with_element(element.get(), "sink", nullptr));
  gst_harness_set_live(harness(), FALSE);
  gst_harness_play(harness());
  for (int source = 0; source < pads; ++source) request(source);
}

Rig::~Rig() {
  gst_element_set_state(element(), GST_STATE_NULL);
  gst_bus_set_flushing(log_.bus(), TRUE);
  log_ = BusLog(nullptr);  // its messages hold the element
}

Channels Rig::outputs() const {
  Channels outputs;
  for (const auto& [source, tap] : taps_) outputs.push_back(tap.floats());
  return outputs;
}

Tap& Rig::request(int source) {
  Tap& tap = taps_[source] = {};
  static GstStaticPadTemplate anything =
      GST_STATIC_PAD_TEMPLATE("tap", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  tap.sink = gst::hold(gst_pad_new_from_static_template(&anything, "tap"));
  gst_pad_set_element_private(tap.sink.get(), &tap);
  gst_pad_set_chain_function(tap.sink.get(), record_buffer);
  gst_pad_set_event_function(tap.sink.get(), record_event);
  gst_pad_set_active(tap.sink.get(), TRUE);
  tap.source.reset(
      gst_element_request_pad_simple(element(), ("src_" + std::to_string(source)).c_str()));
  EXPECT_EQ(gst_pad_link(tap.source.get(), tap.sink.get()), GST_PAD_LINK_OK);
  return tap;
}

void Rig::release(int source) {
  gst_element_release_request_pad(element(), taps_.at(source).source.get());
}

bool Rig::send_caps(int channels, int rate, const std::string& format) const {
  const gst::Caps caps(gst_caps_new_simple(
      "audio/x-raw", "layout", G_TYPE_STRING, "interleaved", "format", G_TYPE_STRING,
      format.c_str(), "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT, channels, nullptr));
  return send(gst_event_new_caps(caps.get()));
}

void Rig::send_segment(GstClockTime start) const {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = segment.time = segment.position = start;
  send(gst_event_new_segment(&segment));
}

void Rig::start(int channels, int rate, const std::string& format) const {
  send_caps(channels, rate, format);
  send_segment();
}

void Rig::flush() const {
  send(gst_event_new_flush_start());
  send(gst_event_new_flush_stop(TRUE));
}

GstFlowReturn Rig::push(std::span<const std::byte> bytes, GstClockTime time, guint flags) const {
  GstBuffer* buffer = gst_buffer_new_memdup(bytes.data(), bytes.size());
  GST_BUFFER_PTS(buffer) = time;
  GST_BUFFER_FLAG_SET(buffer, flags);
  return gst_harness_push(harness(), buffer);
}

void Rig::run(const Channels& mixture) const {
  start(static_cast<int>(mixture.size()));
  push(interleave(mixture), 0);
  finish();
}

Launch::Launch(const std::string& description)
    : pipeline_(parse(description)), log_(gst::Object<GstBus>(gst_element_get_bus(get()))) {}

GstElement* Launch::operator[](const char* name) const {
  GstElement* element = gst_bin_get_by_name(GST_BIN(get()), name);
  gst_object_unref(element);
  return element;
}

std::string Launch::play() {
  set_state(GST_STATE_PLAYING);
  return log_.wait_for(GST_MESSAGE_EOS | GST_MESSAGE_ERROR) ? log_.texts(GST_MESSAGE_ERROR)
                                                            : "It hangs.";
}

void Launch::watch(const char* name, std::function<void(GstBuffer*)> callback) const {
  using Callback = decltype(callback);
  const gst::Object<GstPad> pad(gst_element_get_static_pad((*this)[name], "sink"));
  gst_pad_add_probe(
      pad.get(), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
        (*static_cast<Callback*>(data))(gst_pad_probe_info_get_buffer(info));
        return GST_PAD_PROBE_OK;
      },
      new Callback(std::move(callback)),
      [](gpointer data) { delete static_cast<Callback*>(data); });
}

testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << '"' << text << '"';
}

}  // namespace bsssep::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  gst_init(&argc, &argv);
  // GStreamer reports a broken rule, such as data before a segment, as a warning.
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL));
  const int status = RUN_ALL_TESTS();
  gst_deinit();  // lets the leaks tracer report
  return status;
}
