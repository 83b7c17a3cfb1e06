// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/check/gstharness.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "handles.h"
#include "support/scene.h"

namespace bsssep::test {

inline constexpr int kRate = 8000;

// Two talkers at their own microphones, for 6 s at kRate.
[[nodiscard]] const Scene& duet();
// Three talkers at two microphones, for 12 s: a crowd takes 3 s per talker to learn.
[[nodiscard]] const Scene& trio();
// Interleaved, and looped if need be.
[[nodiscard]] Signal frames_of(const Scene& scene, std::int64_t from, std::int64_t count);
[[nodiscard]] Signal duet_frames(std::int64_t from, std::int64_t count);
[[nodiscard]] GstClockTime time_of(std::int64_t frames);

// A new folder, which goes with its contents at the end of the scope.
class ScratchFolder {
 public:
  ScratchFolder() = default;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ = gst::String(g_dir_make_tmp("bsssep-XXXXXX", nullptr)).get();
};

// Plays `solo` into bsslearn, and gives the errors.
[[nodiscard]] std::string learn(const Signal& solo, int rate, const std::filesystem::path& model,
                                const std::string& properties = "");
// The pad properties that give the duet's talkers their models.
[[nodiscard]] const std::string& duet_models();

// Every test of the contract runs once for each of configurations().
struct Configuration {
  const char* name;
  std::string properties;
  GstClockTime latency;
  bool models = false;
  int sources = 2;

  // More sources than the two microphones.
  [[nodiscard]] bool crowded() const { return sources > 2; }
  // No linear filter can do the job, and sources are not counted.
  [[nodiscard]] bool needs_nmf() const { return models || crowded(); }
  // All but the latency.
  [[nodiscard]] std::string job() const;

  friend void PrintTo(const Configuration& self, std::ostream* out) { *out << self.name; }
};
[[nodiscard]] std::vector<Configuration> configurations();

class Configured : public testing::TestWithParam<Configuration> {
 protected:
  [[nodiscard]] static std::string properties(const std::string& more = "") {
    return GetParam().job() + " latency=" + std::to_string(GetParam().latency) + " " + more;
  }
  [[nodiscard]] static int sources() { return GetParam().sources; }
  [[nodiscard]] static const Scene& scene() { return GetParam().crowded() ? trio() : duet(); }
};

#define FOR_EACH_CONFIGURATION(suite)                                    \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(configurations()), \
                           testing::PrintToStringParamName())

template <class Predicate>
[[nodiscard]] std::vector<Configuration> configurations_where(Predicate holds) {
  std::vector<Configuration> chosen = configurations();
  std::erase_if(chosen, std::not_fn(holds));
  return chosen;
}

#define FOR_CONFIGURATIONS_WHERE(suite, predicate)                                      \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(configurations_where(predicate)), \
                           testing::PrintToStringParamName())

// The messages of an element or a pipeline.
class BusLog {
 public:
  explicit BusLog(gst::Object<GstBus> bus) : bus_(std::move(bus)) {}

  [[nodiscard]] GstBus* bus() const { return bus_.get(); }
  // Waits for a further message of one of these types. False if none comes in a minute.
  bool wait_for(int types);
  [[nodiscard]] std::vector<GstMessage*> all(GstMessageType type);
  [[nodiscard]] std::vector<const GstStructure*> named(const char* name);
  // Those of all errors or of all warnings, a line each.
  [[nodiscard]] std::string texts(GstMessageType type);

 private:
  gst::Object<GstBus> bus_;
  std::vector<gst::Message> messages_;
};

// Records what leaves one source pad, events and buffers in one order.
struct Tap {
  struct Mark {
    gst::Event event;
    std::size_t bytes_before;
  };

  [[nodiscard]] Signal floats() const;
  [[nodiscard]] std::int64_t frames() const { return std::ssize(bytes) / frame_bytes; }
  [[nodiscard]] std::vector<const Mark*> marks_of(GstEventType type) const;
  [[nodiscard]] std::string caps() const;

  gst::Object<GstPad> source;  // the element's
  gst::Object<GstPad> sink;
  int frame_bytes = sizeof(float);
  std::function<GstFlowReturn()> on_buffer;  // called after recording, and gives the flow
  std::vector<gst::Buffer> buffers;
  std::vector<Mark> marks;
  std::vector<std::byte> bytes;
};

// One bsssep between a GstHarness and a Tap on each pad. It works on the caller's thread.
class Rig {
 public:
  explicit Rig(const std::string& properties, int pads = 2);
  ~Rig();

  [[nodiscard]] GstElement* element() const { return harness_->element; }
  [[nodiscard]] GstHarness* harness() const { return harness_.get(); }
  [[nodiscard]] BusLog& log() { return log_; }
  [[nodiscard]] std::string errors() { return log_.texts(GST_MESSAGE_ERROR); }
  [[nodiscard]] Tap& operator[](int source) { return taps_.at(source); }
  [[nodiscard]] Channels outputs() const;

  Tap& request(int source);
  void release(int source);

  bool send(GstEvent* event) const { return gst_harness_push_event(harness(), event); }
  bool send_caps(int channels = 2, int rate = kRate, const std::string& format = "F32LE") const;
  void send_segment(GstClockTime start = 0) const;
  // Caps and a segment.
  void start(int channels = 2, int rate = kRate, const std::string& format = "F32LE") const;
  void flush() const;
  void finish() const { send(gst_event_new_eos()); }

  GstFlowReturn push(std::span<const std::byte> bytes, GstClockTime time, guint flags = 0) const;
  GstFlowReturn push(const Signal& interleaved, GstClockTime time, guint flags = 0) const {
    return push(std::as_bytes(std::span(interleaved)), time, flags);
  }
  // A part of the duet, with its own timestamp.
  GstFlowReturn play(std::int64_t from, std::int64_t count) const {
    return push(duet_frames(from, count), time_of(from));
  }
  // A whole stream in one buffer.
  void run(const Channels& mixture) const;

 private:
  BusLog log_;
  std::map<int, Tap> taps_;
  gst::Handle<GstHarness, gst_harness_teardown> harness_;
};

// A pipeline from a description.
class Launch {
 public:
  explicit Launch(const std::string& description);
  ~Launch() { set_state(GST_STATE_NULL); }

  [[nodiscard]] GstElement* get() const { return pipeline_.get(); }
  // Belongs to the pipeline.
  [[nodiscard]] GstElement* operator[](const char* name) const;
  [[nodiscard]] BusLog& log() { return log_; }
  void set_state(GstState state) const { gst_element_set_state(get(), state); }
  // Plays to the end, and gives the errors.
  [[nodiscard]] std::string play();
  // Calls back for each buffer that reaches the named element, on the streaming thread.
  void watch(const char* name, std::function<void(GstBuffer*)> callback) const;

 private:
  gst::Object<GstElement> pipeline_;
  BusLog log_;
};

[[nodiscard]] testing::AssertionResult mentions(const std::string& text, const std::string& part);

}  // namespace bsssep::test
