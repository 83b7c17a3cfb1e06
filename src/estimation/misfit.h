// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>

#include "core/bins.h"
#include "ica/ica.h"
#include "settings.h"

namespace bsssep {

// Whole blocks of bins.
struct BinRange {
  int first = 0;
  int end = 0;
};

// How badly a demixing suits a few frames that it was not learned from.
struct Misfit {
  static constexpr int kFrames = 5;

  // The squared lasting part of y_i conj(y_j) / |y|^2, summed over pairs of outputs. Outputs that
  // are right have none. It is 0.04 to 0.15 while someone speaks from a new seat.
  float leak = 0;
  // The share of the bins with far more unexplained power than usual, as when a new talker speaks.
  float surprise = 0;
  // Each output's power in the last frame, over its mean where it was learned.
  std::array<float, kMaxSources> powers{};
};

// Misfit::leak over any number of frames.
float measure_leak(const Spectrogram& mixture, const Demixing& demixing, BinRange bins);

// Per bin, the mean power of the mixture that the sources do not account for.
Floats unexplained_power(const Spectrogram& mixture, const Demixing& demixing, BinRange bins);

// `mixture` has Misfit::kFrames frames. `usual` is from unexplained_power().
Misfit measure_misfit(const Spectrogram& mixture, const Demixing& demixing, const Floats& usual,
                      BinRange bins);

}  // namespace bsssep
