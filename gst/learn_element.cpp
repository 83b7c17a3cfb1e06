// SPDX-License-Identifier: LGPL-2.1-or-later

// bsslearn: a sink that learns a source's model from solo audio and writes it at the end.

#include "learn_element.h"

#include <gst/base/gstbasesink.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "caps.h"
#include "core/cancelled.h"
#include "errors.h"
#include "model_file.h"
#include "nmf/model_learner.h"
#include "property_flags.h"
#include "sample_converter.h"

namespace bsssep::gst {
namespace {

enum LessonProperty : guint { kLocation = 1, kComponents, kIterations };

class Lesson {
 public:
  void set(guint id, const GValue* value) {
    const std::lock_guard lock(mutex_);
    if (id == kLocation) {
      const gchar* location = g_value_get_string(value);
      options_.location = location != nullptr ? location : "";
    }
    if (id == kComponents) options_.components = g_value_get_int(value);
    if (id == kIterations) options_.iterations = g_value_get_int(value);
  }

  void get(guint id, GValue* value) const {
    const Options now = options();
    if (id == kLocation) {
      g_value_set_string(value, now.location.empty() ? nullptr : now.location.c_str());
    }
    if (id == kComponents) g_value_set_int(value, now.components);
    if (id == kIterations) g_value_set_int(value, now.iterations);
  }

  // Refuses now what would otherwise fail only after all the audio.
  void start() const {
    const std::string location = options().location;
    if (location.empty()) {
      throw SettingsError("bsslearn has no file to write. Set location=NAME.bssmodel.");
    }
    if (!g_file_test(String(g_path_get_dirname(location.c_str())).get(), G_FILE_TEST_IS_DIR)) {
      throw ModelFileError(ModelFileError::Access::kWrite, location, "its folder does not exist");
    }
  }

  void stop() { learner_.reset(); }
  void interrupt(bool interrupted) { interrupted_ = interrupted; }

  void set_format(const AudioFormat& format) {
    if (format.channels > kMaxChannels) {
      throw StreamError("bsslearn takes at most " + std::to_string(kMaxChannels) + " channels.");
    }
    if (learner_ && (format.rate != format_.rate || format.channels != format_.channels)) {
      throw StreamError(
          "The rate or the number of channels changed. Put audioconvert, audioresample and caps "
          "that fix both before bsslearn.");
    }
    if (!learner_) learner_.emplace(format.rate, format.channels);
    converter_.emplace(format.samples);
    format_ = format;
  }

  GstFlowReturn hear(GstBuffer* buffer) {
    if (!learner_ || !converter_) return GST_FLOW_NOT_NEGOTIATED;
    const Mapping mapping(buffer, GST_MAP_READ);
    if (mapping.bytes().size() % (converter_->sample_bytes() * format_.channels) != 0) {
      throw StreamError(
          "A buffer ends in the middle of a frame. Put rawaudioparse before bsslearn.");
    }
    if (!mapping.bytes().empty()) learner_->push(converter_->decode(mapping.bytes()));
    return GST_FLOW_OK;
  }

  // Throws Cancelled if interrupted, and may then be called again.
  void finish() {
    const Options now = options();
    const Workers workers(0, [this] { return interrupted_.load(); });
    const std::optional<SourceModel> model =
        learner_ ? learner_->finish(now.components, now.iterations, workers) : std::nullopt;
    if (!model) {
      throw ModelFileError(ModelFileError::Access::kWrite, now.location,
                           "the audio is silent, so there is nothing to learn");
    }
    save_model(*model, now.location);
  }

 private:
  struct Options {
    std::string location;
    int components = ModelLearner::kDefaultComponents;
    int iterations = 0;
  };

  [[nodiscard]] Options options() const {
    const std::lock_guard lock(mutex_);
    return options_;
  }

  mutable std::mutex mutex_;
  Options options_;  // guarded by mutex_
  std::atomic<bool> interrupted_ = false;

  // The streaming thread's.
  AudioFormat format_;
  std::optional<SampleConverter> converter_;
  std::optional<ModelLearner> learner_;
};

struct GstBssLearn {
  GstBaseSink parent;
  Lesson* lesson;
};

struct GstBssLearnClass {
  GstBaseSinkClass parent;
};

G_DEFINE_TYPE(GstBssLearn, gst_bss_learn, GST_TYPE_BASE_SINK)

Lesson& lesson(gpointer sink) { return *static_cast<GstBssLearn*>(sink)->lesson; }

// The model is on disk before the end of the stream is posted.
GstFlowReturn wait_event(GstBaseSink* sink, GstEvent* event) {
  GstFlowReturn flow = GST_BASE_SINK_CLASS(gst_bss_learn_parent_class)->wait_event(sink, event);
  while (flow == GST_FLOW_OK && event->type == GST_EVENT_EOS) {
    try {
      lesson(sink).finish();
      break;
    } catch (const Cancelled&) {
      flow = gst_base_sink_wait_preroll(sink);  // which is OK if it was only a pause
    } catch (...) {
      flow = report_exception(GST_ELEMENT(sink));
    }
  }
  return flow;
}

// Runs a method of the lesson as a callback that tells whether it succeeded.
template <class Body>
gboolean succeeds(GstBaseSink* sink, Body body) {
  return guarded(sink, FALSE, [&] {
    body(lesson(sink));
    return TRUE;
  });
}

void install_properties(GObjectClass* object_class) {
  object_class->set_property = [](GObject* sink, guint id, const GValue* value, GParamSpec*) {
    lesson(sink).set(id, value);
  };
  object_class->get_property = [](GObject* sink, guint id, GValue* value, GParamSpec*) {
    lesson(sink).get(id, value);
  };
  g_object_class_install_property(
      object_class, kLocation,
      g_param_spec_string("location", "Location", "The model file to write", nullptr,
                          kWhenStopped));
  g_object_class_install_property(
      object_class, kComponents,
      g_param_spec_int("components", "Components", "How many spectra the source is made of", 1,
                       SourceModel::kMaxComponents, ModelLearner::kDefaultComponents,
                       kWhenStopped));
  g_object_class_install_property(
      object_class, kIterations,
      g_param_spec_int("iterations", "Iterations", "NMF iterations. 0 runs until converged", 0,
                       G_MAXINT, 0, kWhenStopped));
}

void gst_bss_learn_class_init(GstBssLearnClass* type) {
  install_properties(G_OBJECT_CLASS(type));
  G_OBJECT_CLASS(type)->finalize = [](GObject* sink) {
    delete &lesson(sink);
    G_OBJECT_CLASS(gst_bss_learn_parent_class)->finalize(sink);
  };

  GstBaseSinkClass* sink_class = GST_BASE_SINK_CLASS(type);
  sink_class->start = [](GstBaseSink* sink) {
    return succeeds(sink, [](Lesson& l) { l.start(); });
  };
  sink_class->stop = [](GstBaseSink* sink) { return succeeds(sink, [](Lesson& l) { l.stop(); }); };
  sink_class->unlock = [](GstBaseSink* sink) {
    return succeeds(sink, [](Lesson& l) { l.interrupt(true); });
  };
  sink_class->unlock_stop = [](GstBaseSink* sink) {
    return succeeds(sink, [](Lesson& l) { l.interrupt(false); });
  };
  sink_class->set_caps = [](GstBaseSink* sink, GstCaps* caps) {
    return succeeds(sink, [=](Lesson& l) { l.set_format(parse_caps(caps)); });
  };
  sink_class->render = [](GstBaseSink* sink, GstBuffer* buffer) {
    return guarded(sink, GST_FLOW_ERROR, [&] { return lesson(sink).hear(buffer); });
  };
  sink_class->wait_event = wait_event;

  GstElementClass* element_class = GST_ELEMENT_CLASS(type);
  gst_element_class_add_pad_template(
      element_class,
      gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, template_caps().get()));
  gst_element_class_set_static_metadata(
      element_class, "Source model learner", "Sink/Audio",
      "Learns a voice or an instrument from solo audio, and writes a model for bsssep",
      "The bsssep authors");
}

void gst_bss_learn_init(GstBssLearn* self) {
  self->lesson = new Lesson;
  gst_base_sink_set_sync(&self->parent, FALSE);
  gst_base_sink_set_last_sample_enabled(&self->parent, FALSE);
}

}  // namespace

GType learn_element_type() { return gst_bss_learn_get_type(); }

}  // namespace bsssep::gst
