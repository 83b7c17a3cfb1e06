// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/audio/audio.h>

#include "handles.h"
#include "settings.h"

namespace bsssep::gst {

// What matters of the input's caps. Speaker positions do not: those of an array are invented.
struct AudioFormat {
  GstAudioFormat samples = GST_AUDIO_FORMAT_UNKNOWN;
  int rate = 0;
  int channels = 0;
};

// For both directions.
[[nodiscard]] Caps template_caps();

// Unlike gst_audio_info_from_caps(), takes any number of channels without a mask.
[[nodiscard]] AudioFormat parse_caps(const GstCaps* caps);

[[nodiscard]] Caps output_caps(const GstCaps* input, Output output);

// Narrows `caps` to the rates and formats that the peer of `pad` can handle.
[[nodiscard]] Caps narrow_to_peer(Caps caps, GstPad* pad);

void answer_caps_query(GstQuery* query, Caps caps);

}  // namespace bsssep::gst
