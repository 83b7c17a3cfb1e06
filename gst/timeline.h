// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/audio/audio.h>

#include <cstdint>

#include "handles.h"

namespace bsssep::gst {

// Times the frames of a stretch of continuous audio, and tells where the next stretch begins.
// Positions count frames from the start of the stretch.
class Timeline {
 public:
  Timeline();

  [[nodiscard]] const GstSegment& segment() const { return segment_; }
  // Each of these ends the stretch.
  void set_segment(const GstSegment& segment);
  void set_rate(int rate);
  void resume_at(GstClockTime time);
  void interrupt();

  // Takes note of an input buffer. If it does not continue the stretch, the caller finishes with
  // the old one and then calls begin_stretch().
  [[nodiscard]] bool continues(const GstBuffer* buffer, std::int64_t frames);
  void begin_stretch();

  [[nodiscard]] GstClockTime time_at(std::int64_t position) const;
  // Rounds down.
  [[nodiscard]] std::int64_t frames_in(GstClockTime duration) const;
  [[nodiscard]] GstClockTime duration_of(std::int64_t frames) const;
  void stamp(GstBuffer* buffer, std::int64_t position, std::int64_t frames) const;

 private:
  Handle<GstAudioStreamAlign, gst_audio_stream_align_free> align_;
  GstSegment segment_{};
  int rate_ = GST_AUDIO_DEF_RATE;
  GstClockTime start_ = 0;     // of the stretch
  GstClockTime expected_ = 0;  // of the next buffer; stands in for a missing timestamp
};

}  // namespace bsssep::gst
