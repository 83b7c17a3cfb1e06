// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <optional>
#include <vector>

#include "core/bins.h"
#include "ica/ica.h"

namespace bsssep {

// Measures of how badly a demixing suits some frames. They use its bins [first, end), rounded out
// to whole blocks, and do not depend on the order of its outputs.
struct BinRange {
  int first = 0;
  int end = 0;
};

// The fewest frames in which find_change() can see one.
inline constexpr int kChangeFrames = 7;

// The frame before or after which the outputs leak into each other, as they do when a talker or a
// microphone has moved. Outputs that are right have no lasting correlation.
std::optional<int> find_change(const Spectrogram& mixture, const Demixing& demixing, BinRange bins);

// Per bin, the mean power of the mixture that the sources do not account for.
Floats unexplained_power(const Spectrogram& mixture, const Demixing& demixing, BinRange bins);

// Whether the last frame but one has far more of that than `usual`, as when a new talker speaks.
bool has_newcomer(const Spectrogram& mixture, const Demixing& demixing, const Floats& usual,
                  BinRange bins);

// Each output's power in the last frame, as a multiple of its mean where it was learned.
std::vector<float> last_powers(const Spectrogram& mixture, const Demixing& demixing, BinRange bins);

}  // namespace bsssep
