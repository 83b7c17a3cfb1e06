// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>

namespace bsssep::split {

// Draws on standard error if that is a terminal, and wipes itself off at the end.
class ProgressBar {
 public:
  // Draws nothing if `total` is 0.
  explicit ProgressBar(GstClockTime total) : total_(isatty(STDERR_FILENO) ? total : 0) { show(0); }
  ~ProgressBar() {
    if (total_ > 0) std::cerr << "\r\033[K";
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(GstClockTime done) {
    if (total_ == 0) return;
    const auto percent =
        static_cast<int>(gst_util_uint64_scale(std::min(done, total_), 100, total_));
    if (percent == percent_) return;
    percent_ = percent;
    std::string bar(percent / 2, '#');
    bar.resize(50, ' ');
    std::cerr << "\r[" + bar + "] " + std::to_string(percent) + "%";
  }

 private:
  GstClockTime total_;
  int percent_ = -1;
};

}  // namespace bsssep::split
