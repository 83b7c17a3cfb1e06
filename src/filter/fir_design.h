// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/audio.h"
#include "core/covariance.h"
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
  // Per output, the power that too little look-ahead costs, over its own.
  std::vector<float> errors;
};

// Taps each way from lag 0 that a response estimated on such frames has any knowledge of.
constexpr int useful_lags(int frame_size) { return frame_size / 2; }

// How much of each side of a filter fades out. All of it smooths the response as STFT filtering
// does, which suits bins that were each estimated alone, and rooms without echo.
enum class Taper { kEnds, kWhole };

struct FirOptions {
  int outputs = 0;
  int lookahead = 0;  // taps before lag 0; at most useful_lags(), as is the next
  int tail = 0;       // taps from lag 0
  Taper taper = Taper::kEnds;
  int steps = 0;  // of the fit; with none, the taps are only faded out
};

// What one output should give.
struct FirTarget {
  ComplexBins response;  // 1 x microphones
  // The output of an earlier design that did this job, if any. It saves the fit many steps.
  const FirBank* earlier = nullptr;
  int earlier_output = 0;
};

// Filters whose outputs are closest to their targets', for input of the given covariance.
FirBank design_filters(const std::function<FirTarget(int output)>& target_of,
                       const Covariance& covariance, const FirOptions& options,
                       const Workers& workers);

}  // namespace bsssep
