// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <filesystem>
#include <vector>

#include "caps.h"
#include "pipeline.h"

namespace bsssep::split {

// The input: one file with a channel per microphone, or one file per microphone.
class Recording {
 public:
  // Opens each file to see what it holds. Throws if one cannot be decoded.
  explicit Recording(std::vector<std::filesystem::path> files);

  [[nodiscard]] int channels() const;
  // 0 if the files do not say.
  [[nodiscard]] GstClockTime duration() const { return duration_; }
  void feed(Pipeline& pipeline, GstElement* separator) const;

 private:
  void inspect(const std::filesystem::path& file);

  std::vector<std::filesystem::path> files_;
  gst::Caps caps_;  // of the last file
  int rate_ = 0;    // the highest
  GstClockTime duration_ = 0;
};

}  // namespace bsssep::split
