// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/audio/audio.h>

#include <span>
#include <vector>

#include "handles.h"

namespace bsssep::gst {

// Converts between a stream's sample format and float. Integers saturate and are not dithered.
// Floats in the machine's byte order are used where they lie.
class SampleConverter {
 public:
  explicit SampleConverter(GstAudioFormat format);

  [[nodiscard]] std::size_t sample_bytes() const { return sample_bytes_; }

  // The result is valid until the next call, and no longer than `bytes`.
  [[nodiscard]] std::span<const float> decode(std::span<std::byte> bytes);

  // Makes a buffer of the samples that `fill` writes to the span it is given.
  template <typename Fill>
  [[nodiscard]] Buffer encode(std::size_t samples, Fill fill) {
    Buffer buffer(gst_buffer_new_allocate(nullptr, samples * sample_bytes_, nullptr));
    const Mapping mapping(buffer.get(), GST_MAP_WRITE);
    const std::span<float> floats = floats_for(mapping.bytes());
    fill(floats);
    convert(from_float_.get(), floats.data(), mapping.bytes().data(), samples);
    return buffer;
  }

 private:
  using Converter = Handle<GstAudioConverter, gst_audio_converter_free>;

  // `bytes` itself if floats can live there, or else scratch space for as many samples.
  std::span<float> floats_for(std::span<std::byte> bytes);
  static void convert(GstAudioConverter* converter, void* from, void* to, std::size_t samples);

  GstAudioFormat format_;
  std::size_t sample_bytes_;
  Converter to_float_;
  Converter from_float_;
  std::vector<float> scratch_;
};

}  // namespace bsssep::gst
