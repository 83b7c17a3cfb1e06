// SPDX-License-Identifier: LGPL-2.1-or-later
#include "output_queue.h"

#include <algorithm>

namespace bsssep {

void OutputQueue::append(AudioView audio, const std::shared_ptr<const Reports>& reports) {
  if (audio.samples == 0) return;
  audio_.append(audio);
  if (runs_.empty() || reports != newest_) runs_.push_back({0, reports});
  runs_.back().samples += audio.samples;
  newest_ = reports;
}

void OutputQueue::drop_front(std::int64_t samples) {
  audio_.drop_front(samples);
  while (samples > 0) {
    const std::int64_t dropped = std::min(samples, runs_.front().samples);
    samples -= dropped;
    if ((runs_.front().samples -= dropped) == 0) runs_.pop_front();
  }
}

}  // namespace bsssep
