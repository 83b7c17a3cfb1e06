// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <vector>

#include "support/scene.h"

namespace bsssep::test {

inline constexpr int kVoice = 0;
inline constexpr int kDrums = 1;
inline constexpr int kKeys = 2;

// A solo track below 4 kHz. Another `take` plays other notes on the same instrument, and the same
// take is the same music at every rate.
[[nodiscard]] Signal stem(int instrument, int rate, double seconds, unsigned take);

// The three instruments, panned to `degrees`: 0 is left and 90 is right.
[[nodiscard]] Scene panned_song(int rate, double seconds, unsigned take,
                                const std::vector<double>& degrees = {45, 20, 70});

}  // namespace bsssep::test
