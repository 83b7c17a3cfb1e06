// SPDX-License-Identifier: LGPL-2.1-or-later

#include "caps.h"

#include "errors.h"

namespace bsssep::gst {

Caps template_caps() {
  // Any channel count is let in, to be refused with a reason. Given a narrower range, audioconvert
  // would silently fold microphones together or double a mono signal.
  Caps caps(gst_caps_from_string(
      "audio/x-raw, layout=interleaved, channels=[1,2147483647], format={F32LE, F32BE, F64LE, "
      "F64BE, S32LE, S32BE, S24_32LE, S24_32BE, S24LE, S24BE, S16LE, S16BE}"));
  gst_caps_set_simple(caps.get(), "rate", GST_TYPE_INT_RANGE, kMinRate, kMaxRate, nullptr);
  return caps;
}

AudioFormat parse_caps(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  const char* samples = gst_structure_get_string(fields, "format");
  AudioFormat format;
  if (samples == nullptr || !gst_structure_get_int(fields, "rate", &format.rate) ||
      !gst_structure_get_int(fields, "channels", &format.channels)) {
    throw StreamError("The input's caps need a format, a rate and a number of channels.");
  }
  format.samples = gst_audio_format_from_string(samples);
  return format;
}

Caps output_caps(const GstCaps* input, Output output) {
  Caps caps(gst_caps_copy(input));
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  if (output == Output::kMono) {
    gst_structure_set(fields, "channels", G_TYPE_INT, 1, nullptr);
    gst_structure_remove_field(fields, "channel-mask");
  } else if (parse_caps(input).channels > 2 && !gst_structure_has_field(fields, "channel-mask")) {
    // Most elements refuse more than two channels unless they are at least called unpositioned.
    gst_structure_set(fields, "channel-mask", GST_TYPE_BITMASK, guint64{0}, nullptr);
  }
  return caps;
}

Caps narrow_to_peer(Caps caps, GstPad* pad) {
  const Caps peer(gst_caps_make_writable(gst_pad_peer_query_caps(pad, nullptr)));
  for (guint i = 0; i < gst_caps_get_size(peer.get()); ++i) {
    gst_structure_remove_fields(gst_caps_get_structure(peer.get(), i), "channels", "channel-mask",
                                nullptr);
  }
  return Caps(gst_caps_intersect_full(peer.get(), caps.get(), GST_CAPS_INTERSECT_FIRST));
}

void answer_caps_query(GstQuery* query, Caps caps) {
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  if (filter != nullptr) {
    caps.reset(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
  }
  gst_query_set_caps_result(query, caps.get());
}

}  // namespace bsssep::gst
