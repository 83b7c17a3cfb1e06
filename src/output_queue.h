// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "core/audio.h"
#include "source_report.h"

namespace bsssep {

// One for each output.
using Reports = std::vector<SourceReport>;

// Separated audio that waits to be read, with the reports that go with it. Channel
// output * images + image is that output at one microphone.
class OutputQueue {
 public:
  explicit OutputQueue(int channels) : audio_(channels) {}

  [[nodiscard]] AudioView audio() const { return audio_.view(); }
  // How many of the oldest samples share reports().
  [[nodiscard]] std::int64_t run_length() const {
    return runs_.empty() ? 0 : runs_.front().samples;
  }
  // Of the oldest samples, or of the last ones if the queue is empty.
  [[nodiscard]] const std::shared_ptr<const Reports>& reports() const {
    return runs_.empty() ? newest_ : runs_.front().reports;
  }

  void reserve(std::int64_t samples) { audio_.reserve(samples); }
  void append(AudioView audio, const std::shared_ptr<const Reports>& reports);
  void drop_front(std::int64_t samples);

 private:
  struct Run {
    std::int64_t samples;
    std::shared_ptr<const Reports> reports;
  };

  Audio audio_;
  std::deque<Run> runs_;
  std::shared_ptr<const Reports> newest_ = std::make_shared<Reports>(kMaxSources);
};

}  // namespace bsssep
