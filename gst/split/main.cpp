// SPDX-License-Identifier: LGPL-2.1-or-later

// bsssep-split: a recording in, one WAV file per source out.

#include <algorithm>
#include <clocale>
#include <deque>
#include <fstream>
#include <iostream>

#include "options.h"
#include "pending_file.h"
#include "progress_bar.h"
#include "properties.h"
#include "recording.h"
#include "source_pads.h"
#include "talk_log.h"

extern "C" {
GST_PLUGIN_STATIC_DECLARE(bsssep);
}

namespace bsssep::split {
namespace {

// NAME=VALUE, where NAME may be that of a pad's property, as in src_0::offset.
void apply(GstElement* separator, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) throw UsageError("--set takes NAME=VALUE, not " + setting + ".");
  const std::string name = setting.substr(0, equals);
  const std::string text = setting.substr(equals + 1);
  GObject* found = nullptr;
  GParamSpec* spec = nullptr;
  gst_child_proxy_lookup(GST_CHILD_PROXY(separator), name.c_str(), &found, &spec);
  const gst::Object<GObject> owner(found);
  if (!owner || (spec->flags & G_PARAM_WRITABLE) == 0) {
    throw UsageError("bsssep has no property " + name + ". gst-inspect-1.0 bsssep lists them.");
  }
  gst::Value value(spec->value_type);
  if (spec->value_type == G_TYPE_STRING) {
    g_value_set_string(value.get(), text.c_str());  // as it is: it may be a file's name
  } else if (!gst_value_deserialize_with_pspec(value.get(), text.c_str(), spec) ||
             g_param_value_validate(spec, value.get())) {
    throw UsageError(name + " cannot be " + text + ". " + g_param_spec_get_blurb(spec) + ".");
  }
  g_object_set_property(owner.get(), spec->name, value.get());
}

// How many sources the models imply: up to the last that has one, and at least two. 0 without any.
int count_modelled(GstElement* separator) {
  for (int k = kMaxSources - 1; k >= 0; --k) {
    gchar* model = nullptr;
    gst_child_proxy_get(GST_CHILD_PROXY(separator), (gst::pad_name(k) + "::model").c_str(), &model,
                        nullptr);
    const gst::String name(model);
    if (name != nullptr && *model != 0) return std::max(k + 1, 2);
  }
  return 0;
}

// Every source that could be found gets its pad from the start, so that all files line up.
int count_outputs(GstElement* separator, int channels) {
  int sources = 0;
  g_object_get(separator, "sources", &sources, nullptr);
  if (sources > 0) return sources;
  gst::Value microphones(GST_TYPE_ARRAY);
  g_object_get_property(G_OBJECT(separator), "microphones", microphones.get());
  const auto chosen = static_cast<int>(gst_value_array_get_size(microphones.get()));
  return std::clamp(chosen > 0 ? chosen : channels, count_modelled(separator), kMaxSources);
}

void write_source(Pipeline& pipeline, GstElement* separator, int source, const PendingFile& file) {
  GstElement* queue = pipeline.add("queue");
  link(separator, queue, gst::pad_name(source).c_str());
  // Only repacks the formats that WAV lacks.
  GstElement* converter = pipeline.append(queue, {"audioconvert"});
  gst_util_set_object_arg(G_OBJECT(converter), "dithering", "none");
  GstElement* sink = pipeline.append(converter, {"wavenc", "filesink"});
  g_object_set(sink, "location", file.draft().c_str(), nullptr);
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code fault;
  std::filesystem::create_directories(folder, fault);
  if (fault) throw std::system_error(fault, "Cannot make the folder " + folder.string());
}

void protect_inputs(const Options& options, const std::filesystem::path& output) {
  for (const std::filesystem::path& input : options.inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, output, absent)) {
      throw std::runtime_error(output.string() + " is an input. Write somewhere else.");
    }
  }
}

void protect_outputs(const std::vector<std::string>& outputs, const std::filesystem::path& chart) {
  const auto resolved = [](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  for (const std::string& output : outputs) {
    if (resolved(output) == resolved(chart)) {
      throw std::runtime_error(output + " is for a source. Draw somewhere else.");
    }
  }
}

TalkLog separate(Pipeline& pipeline, GstClockTime duration) {
  TalkLog log;
  ProgressBar progress(duration);
  pipeline.run(GST_STATE_PLAYING, GST_MESSAGE_EOS, [&](GstMessage* message) {
    if (log.add(message)) progress.show(log.end());
  });
  pipeline.stop();
  return log;
}

void split(const Options& options) {
  std::deque<PendingFile> files;  // each output's, then the chart's; they outlive their writers
  Pipeline pipeline;
  GstElement* separator = pipeline.add("bsssep");
  // Stated, so that a slow disk is not taken for a stalled pipeline.
  g_object_set(separator, "latency", gst::kFileLatency, nullptr);
  for (const std::string& setting : options.settings) apply(separator, setting);
  g_object_set(separator, "post-messages", TRUE, nullptr);
  const Recording recording(options.inputs);
  recording.feed(pipeline, separator);

  const auto reserve = [&](const std::filesystem::path& path) -> const PendingFile& {
    protect_inputs(options, path);
    return files.emplace_back(path, options.force);
  };
  if (!options.folder.empty()) make_folder(options.folder);
  const int outputs = count_outputs(separator, recording.channels());
  std::vector<std::string> names(outputs);
  for (int k = 0; k < outputs; ++k) {
    names[k] =
        options.folder / (options.inputs[0].stem().string() + "-" + std::to_string(k) + ".wav");
    write_source(pipeline, separator, k, reserve(names[k]));
  }
  if (!options.chart.empty()) {
    protect_outputs(names, options.chart);
    reserve(options.chart);
  }

  const TalkLog log = separate(pipeline, recording.duration());
  if (log.end() == 0) throw std::runtime_error("No source was found: the recording is silent.");

  if (!options.chart.empty()) {
    std::ofstream chart(files.back().draft());
    log.write_svg(chart, names);
    chart.close();
    if (!chart) throw std::runtime_error("Cannot write " + options.chart.string() + ".");
    files.back().commit();
  }
  for (int k = 0; k < outputs; ++k) {
    if (log.has(k)) files[k].commit();
  }
  log.write_table(std::cout, names);
}

int fail(const std::exception& error, int status, const char* advice = "") {
  std::cerr << "bsssep-split: " << error.what() << '\n' << advice;
  return status;
}

}  // namespace
}  // namespace bsssep::split

int main(int argc, char** argv) {
  using namespace bsssep::split;
  std::setlocale(LC_ALL, "");
  try {
    const Options options = parse_options(argc, argv);
    catch_interrupts();
    gst_init(nullptr, nullptr);
    GST_PLUGIN_STATIC_REGISTER(bsssep);
    split(options);
    return 0;
  } catch (const UsageError& error) {
    return fail(error, 2, "See bsssep-split --help.\n");
  } catch (const Interrupted& error) {
    return fail(error, 130);
  } catch (const std::exception& error) {
    return fail(error, 1);
  }
}
