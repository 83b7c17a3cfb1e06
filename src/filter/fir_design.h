// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>
#include <vector>

#include "core/audio.h"
#include "core/bins.h"
#include "core/workers.h"

namespace bsssep {

// FIR filters from every microphone to every output. Tap i weighs the input at lag i - lookahead.
struct FirBank {
  FirBank() = default;
  // All zero.
  FirBank(int outputs, int microphones, int lookahead, int length)
      : microphones(microphones),
        lookahead(lookahead),
        taps(outputs * microphones, length),
        errors(outputs) {}

  [[nodiscard]] int outputs() const { return taps.channels() / microphones; }
  std::span<float> filter(int output, int microphone) {
    return taps.span()[output * microphones + microphone];
  }
  [[nodiscard]] std::span<const float> filter(int output, int microphone) const {
    return taps.view()[output * microphones + microphone];
  }

  int microphones = 0;
  int lookahead = 0;
  Audio taps;
  std::vector<float>
      errors;  // per output, the power that too little look-ahead costs, over its own
};

// Taps before and from lag 0 that a response estimated on such frames has any knowledge of.
constexpr int useful_lookahead(int frame_size) { return frame_size / 4; }
constexpr int useful_tail(int frame_size) { return frame_size / 2; }

// How much of each side of a filter fades out. All of it smooths the response as STFT filtering
// does, which suits bins that were each estimated alone, and rooms without echo.
enum class Taper { kEnds, kWhole };

// Filters with at most `lookahead` samples of look-ahead whose outputs are closest to those of
// `response` (outputs x microphones), for input of the given covariance.
FirBank design_filters(const ComplexBins& response, const ComplexBins& covariance, int lookahead,
                       const Workers& workers, Taper shape = Taper::kEnds);

}  // namespace bsssep
