// SPDX-License-Identifier: LGPL-2.1-or-later

#include "properties.h"

#include <string>

#include "property_flags.h"

namespace bsssep::gst {
namespace {

template <typename Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* description) {
  return {static_cast<gint>(value), description, nick};
}

// The first of each list is the default.
constexpr GEnumValue kOutputs[] = {
    choice(Output::kMono, "mono", "Each source as one microphone hears it"),
    choice(Output::kImage, "image", "Each source on all channels; the pads sum to the input"),
    {}};
constexpr GEnumValue kRefinements[] = {
    choice(Refinement::kAuto, "auto", "NMF-EM wherever latency leaves room for it"),
    choice(Refinement::kNone, "none", "The output is a linear filter of the input"),
    choice(Refinement::kNmfEm, "nmf-em", "NMF-EM, or an error if latency is too short for it"),
    {}};
constexpr GEnumValue kIcaRules[] = {
    choice(IcaRule::kAuxiliary, "auxiliary", "Auxiliary-function updates"),
    choice(IcaRule::kNaturalGradient, "natural-gradient", "The rule in Quan and Bae (2014)"),
    {}};
constexpr GEnumValue kAlignments[] = {
    choice(Alignment::kClustered, "clustered", "Match each bin against centroids of many bins"),
    choice(Alignment::kAdjacent, "adjacent", "Quan and Bae's chain from bin to bin"),
    choice(Alignment::kNone, "none", "Leave the bins unaligned, to show what alignment buys"),
    {}};

GParamSpec* enum_spec(const char* name, const char* nick, const char* blurb, const char* type_name,
                      const GEnumValue* choices) {
  const GType type = g_enum_register_static(type_name, choices);
  return g_param_spec_enum(name, nick, blurb, type, choices[0].value, kWhenStopped);
}

// Untyped, so that 0 is as good as 0.0 and the height may be left out.
std::array<double, 3> parse_position(const GValue* point, guint microphone) {
  const guint size = GST_VALUE_HOLDS_ARRAY(point) ? gst_value_array_get_size(point) : 0;
  std::array<double, 3> position{};
  bool valid = size == 2 || size == 3;
  for (guint axis = 0; valid && axis < size; ++axis) {
    Value metres(G_TYPE_DOUBLE);
    valid = g_value_transform(gst_value_array_get_value(point, axis), metres.get());
    position[axis] = g_value_get_double(metres.get());
  }
  if (!valid) {
    throw SettingsError("Entry " + std::to_string(microphone) +
                        " of mic-positions is not a point. Give <x,y> or <x,y,z> in metres for "
                        "each microphone, as in \"<<0,0>,<0.1,0>>\".");
  }
  return position;
}

}  // namespace

std::array<GParamSpec*, Properties::kEnd> Properties::specs_{};

void Properties::install(GObjectClass* object_class) {
  specs_[kSources] =
      g_param_spec_int("sources", "Sources",
                       "How many signals to separate; more than the microphones is allowed. 0 "
                       "finds out, up to one per microphone, and spare pads carry silence",
                       0, kMaxSources, 0, kWhenStopped);
  specs_[kLatency] = g_param_spec_int64(
      "latency", "Latency",
      "Nanoseconds of audio that may be held, from 2 ms to 120 s; more separates better. -1 is "
      "10 ms when upstream is live and 30 s when it is not",
      -1, G_MAXINT64, -1, kWhenStopped);
  specs_[kMicrophones] =
      gst_param_spec_array("microphones", "Microphones",
                           "The input channels that are microphones, counted from 0, such as "
                           "\"<1,2,3,4>\". Empty is all",
                           g_param_spec_int("channel", "Channel", "An input channel", G_MININT,
                                            G_MAXINT, 0, static_cast<GParamFlags>(kReadWrite)),
                           kWhenStopped);
  specs_[kReference] = g_param_spec_int(
      "reference", "Reference",
      "The input channel at which sources are heard. -1 takes for each source the microphone that "
      "hears it best",
      -1, kMaxChannels - 1, -1, kWhenStopped);
  specs_[kOutput] =
      enum_spec("output", "Output", "What each pad carries", "GstBssSepOutput", kOutputs);
  specs_[kRefine] = enum_spec("refine", "Refine", "What follows the linear separation",
                              "GstBssSepRefine", kRefinements);
  specs_[kFrameSize] = g_param_spec_int(
      "frame-size", "Frame size",
      "STFT length in samples, with 75 % overlap. 0 chooses from the rate and the signal", 0,
      kMaxFrameSize, 0, kWhenStopped);
  specs_[kIca] = enum_spec("ica", "ICA", "The update rule of independent component analysis",
                           "GstBssSepIca", kIcaRules);
  specs_[kAlignment] =
      enum_spec("alignment", "Alignment", "How sources are matched across frequency bins",
                "GstBssSepAlignment", kAlignments);
  specs_[kIterations] =
      g_param_spec_int("iterations", "Iterations", "ICA iterations. 0 runs until converged", 0,
                       G_MAXINT, 0, kWhenStopped);
  specs_[kEmIterations] =
      g_param_spec_int("em-iterations", "EM iterations",
                       "NMF-EM iterations. 0 runs until converged", 0, G_MAXINT, 0, kWhenStopped);
  specs_[kSpatialRank] = g_param_spec_int(
      "spatial-rank", "Spatial rank",
      "Rank of each source's spatial model, with models or more sources than microphones. 1 is a "
      "point source; 0 chooses",
      0, kMaxChannels, 0, kWhenStopped);
  specs_[kThreads] = g_param_spec_int("n-threads", "Threads",
                                      "Threads to use. 0 chooses. The output does not depend on it",
                                      0, 256, 0, kWhenStopped);
  specs_[kMicPositions] = gst_param_spec_array(
      "mic-positions", "Microphone positions",
      "<x,y> or <x,y,z> of each microphone in metres, such as \"<<0,0>,<0.1,0>>\". Only needed to "
      "report directions",
      nullptr, kWhenStopped);
  specs_[kPostMessages] = g_param_spec_boolean(
      "post-messages", "Post messages",
      "Post each source's level, activity and direction on the bus", FALSE, kAnyTime);
  specs_[kInterval] =
      g_param_spec_uint64("interval", "Interval", "Nanoseconds of audio between level messages",
                          GST_MSECOND, G_MAXINT64, 100 * GST_MSECOND, kAnyTime);
  g_object_class_install_properties(object_class, kEnd, specs_.data());
}

Properties::Properties() {
  for (guint id = kSources; id < kEnd; ++id) {
    g_param_value_set_default(specs_[id], values_[id].get());
  }
}

void Properties::set(guint id, const GValue* value) {
  const std::lock_guard lock(mutex_);
  g_value_copy(value, values_[id].get());
}

void Properties::get(guint id, GValue* value) const {
  const std::lock_guard lock(mutex_);
  g_value_copy(values_[id].get(), value);
}

Settings Properties::settings() const {
  Settings settings;
  settings.output = output();
  const std::lock_guard lock(mutex_);
  settings.sources = g_value_get_int(at(kSources));
  settings.reference = g_value_get_int(at(kReference));
  settings.frame_size = g_value_get_int(at(kFrameSize));
  settings.ica = static_cast<IcaRule>(g_value_get_enum(at(kIca)));
  settings.alignment = static_cast<Alignment>(g_value_get_enum(at(kAlignment)));
  settings.iterations = g_value_get_int(at(kIterations));
  settings.refinement = static_cast<Refinement>(g_value_get_enum(at(kRefine)));
  settings.em_iterations = g_value_get_int(at(kEmIterations));
  settings.spatial_rank = g_value_get_int(at(kSpatialRank));
  settings.threads = g_value_get_int(at(kThreads));
  for (guint m = 0; m < gst_value_array_get_size(at(kMicrophones)); ++m) {
    settings.microphones.push_back(g_value_get_int(gst_value_array_get_value(at(kMicrophones), m)));
  }
  for (guint m = 0; m < gst_value_array_get_size(at(kMicPositions)); ++m) {
    settings.positions.push_back(
        parse_position(gst_value_array_get_value(at(kMicPositions), m), m));
  }
  return settings;
}

Output Properties::output() const {
  const std::lock_guard lock(mutex_);
  return static_cast<Output>(g_value_get_enum(at(kOutput)));
}

std::optional<GstClockTime> Properties::latency() const {
  const std::lock_guard lock(mutex_);
  const gint64 latency = g_value_get_int64(at(kLatency));
  if (latency < 0) return std::nullopt;
  return latency;
}

std::optional<GstClockTime> Properties::message_interval() const {
  const std::lock_guard lock(mutex_);
  if (!g_value_get_boolean(at(kPostMessages))) return std::nullopt;
  return g_value_get_uint64(at(kInterval));
}

}  // namespace bsssep::gst
