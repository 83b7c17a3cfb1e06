// SPDX-License-Identifier: LGPL-2.1-or-later

#include "sample_converter.h"

#include <cstdint>

#include "core/denormals.h"

namespace bsssep::gst {
namespace {

// Samples convert one by one, so every stream can pass for mono, which has no layout to get wrong.
GstAudioConverter* new_converter(GstAudioFormat from, GstAudioFormat to) {
  GstAudioInfo in;
  GstAudioInfo out;
  gst_audio_info_set_format(&in, from, GST_AUDIO_DEF_RATE, 1, nullptr);
  gst_audio_info_set_format(&out, to, GST_AUDIO_DEF_RATE, 1, nullptr);
  return gst_audio_converter_new(GST_AUDIO_CONVERTER_FLAG_NONE, &in, &out, nullptr);
}

}  // namespace

SampleConverter::SampleConverter(GstAudioFormat format)
    : format_(format),
      sample_bytes_(gst_audio_format_get_info(format)->width / 8),
      to_float_(new_converter(format, GST_AUDIO_FORMAT_F32)),
      from_float_(new_converter(GST_AUDIO_FORMAT_F32, format)) {}

std::span<const float> SampleConverter::decode(std::span<std::byte> bytes) {
  const std::span<float> floats = floats_for(bytes);
  convert(to_float_.get(), bytes.data(), floats.data(), floats.size());
  return floats;
}

std::span<float> SampleConverter::floats_for(std::span<std::byte> bytes) {
  const std::size_t samples = bytes.size() / sample_bytes_;
  const bool aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(float) == 0;
  if (format_ == GST_AUDIO_FORMAT_F32 && aligned) {
    return {reinterpret_cast<float*>(bytes.data()), samples};
  }
  if (scratch_.size() < samples) scratch_.resize(samples);
  return {scratch_.data(), samples};
}

void SampleConverter::convert(GstAudioConverter* converter, void* from, void* to,
                              std::size_t samples) {
  if (from == to) return;
  // The converter's ORC code turns flush-to-zero on and, on Debian 12, leaves it on.
  const FlushDenormals restore_mode;
  gst_audio_converter_samples(converter, GST_AUDIO_CONVERTER_FLAG_NONE, &from, samples, &to,
                              samples);
}

}  // namespace bsssep::gst
