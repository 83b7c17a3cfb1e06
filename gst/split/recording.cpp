// SPDX-License-Identifier: LGPL-2.1-or-later

#include "recording.h"

#include <algorithm>
#include <utility>

namespace bsssep::split {
namespace {

GstElement* decode_and_convert(Pipeline& pipeline, const std::filesystem::path& file) {
  GstElement* converter = pipeline.add("audioconvert");
  pipeline.decode(file, converter);
  return pipeline.append(converter, {"audioresample"});
}

}  // namespace

Recording::Recording(std::vector<std::filesystem::path> files) : files_(std::move(files)) {
  for (const std::filesystem::path& file : files_) {
    try {
      inspect(file);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("Cannot read " + file.string() + ": " + error.what());
    }
  }
}

int Recording::channels() const {
  return files_.size() > 1 ? static_cast<int>(files_.size())
                           : gst::parse_caps(caps_.get()).channels;
}

void Recording::feed(Pipeline& pipeline, GstElement* separator) const {
  if (files_.size() == 1) {
    // Converters only where needed: they refuse the many-channel WAVs that have no channel mask.
    if (gst_caps_is_subset(caps_.get(), gst::template_caps().get())) {
      pipeline.decode(files_[0], separator);
    } else {
      link(decode_and_convert(pipeline, files_[0]), separator);
    }
    return;
  }

  // Unlike interleave, it makes up for files that end early with silence.
  GstElement* interleaver = pipeline.add("audiointerleave");
  g_object_set(interleaver, "channel-positions-from-input", FALSE, nullptr);
  const gst::Caps mono(gst_caps_new_simple(
      "audio/x-raw", "format", G_TYPE_STRING, GST_AUDIO_NE(F32), "channels", G_TYPE_INT, 1, "rate",
      G_TYPE_INT, std::clamp(rate_, kMinRate, kMaxRate), nullptr));
  for (const std::filesystem::path& file : files_) {
    GstElement* filter = pipeline.append(decode_and_convert(pipeline, file), {"capsfilter"});
    g_object_set(filter, "caps", mono.get(), nullptr);
    link(filter, interleaver);
  }
  link(interleaver, separator);
}

void Recording::inspect(const std::filesystem::path& file) {
  if (std::error_code absent; std::filesystem::is_fifo(file, absent)) {
    throw std::runtime_error("It is a pipe, which cannot be read twice. Save it to a file first.");
  }
  Pipeline pipeline;
  GstElement* sink = pipeline.add("fakesink");
  pipeline.decode(file, sink);
  pipeline.run(GST_STATE_PAUSED, GST_MESSAGE_ASYNC_DONE);

  const gst::Object<GstPad> pad(gst_element_get_static_pad(sink, "sink"));
  caps_.reset(gst_pad_get_current_caps(pad.get()));
  if (!caps_) throw std::runtime_error("It has no audio.");
  rate_ = std::max(rate_, gst::parse_caps(caps_.get()).rate);
  gint64 duration = 0;
  if (gst_pad_peer_query_duration(pad.get(), GST_FORMAT_TIME, &duration) && duration > 0) {
    duration_ = std::max<GstClockTime>(duration_, duration);
  }
}

}  // namespace bsssep::split
