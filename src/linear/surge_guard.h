// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/audio.h"
#include "linear/rendition.h"

namespace bsssep {

// Filters for close-set microphones subtract large, nearly equal signals. A knock on one
// microphone, or a pulled plug, upsets the balance and would come out as a blast. While any output
// is far louder than the input, this gives the plain microphones instead.
class SurgeGuard {
 public:
  SurgeGuard(int rate, int lookahead);

  // `ahead` is the newest input that went into `output`, and `input` is the input at its time.
  void protect(AudioView ahead, AudioView input, const Rendition& rendition, AudioSpan output);
  void restart() { input_peak_ = output_peak_ = bypass_ = 0; }

 private:
  int chunk_;      // samples that are judged together
  float decay_;    // of the peaks, per sample, in nepers
  float release_;  // of `bypass_`, per sample
  float input_peak_ = 0;
  float output_peak_ = 0;
  float bypass_ = 0;  // from 0 to 1
};

}  // namespace bsssep
