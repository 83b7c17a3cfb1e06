// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "core/audio.h"

namespace bsssep {

// 0, 1, ...
std::vector<int> all_channels(int channels);

// Picks the microphones out of interleaved input. Frames with a sample that is not a number, or is
// absurdly large, become silence, here and in the output.
class MicrophoneReader {
 public:
  MicrophoneReader(int channels, std::vector<int> microphones);

  // Takes some frames off the front of `interleaved`. The result lasts until the next call.
  AudioView take(std::span<const float>& interleaved);
  // Silences the faulty ones among the oldest frames that have not been advanced over.
  void mute_faults(std::span<float> interleaved, int channels) const;
  void advance(std::int64_t frames);
  // Advances over all that was taken.
  void restart() { advance(taken_ - advanced_); }

 private:
  struct Fault {
    std::int64_t first;
    std::int64_t end;
  };

  int channels_;
  std::vector<int> microphones_;
  Audio planar_;
  std::deque<Fault> faults_;
  std::int64_t taken_ = 0;
  std::int64_t advanced_ = 0;
};

}  // namespace bsssep
