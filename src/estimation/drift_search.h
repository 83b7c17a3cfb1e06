// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <optional>
#include <span>

#include "estimation/glimpses.h"

namespace bsssep {

// A drift is the delay, in seconds a second, that keeps one recorder's channels in step with
// another's. Under the right one, the phases between two channels stay the same from frame to frame
// (Miyabe, Ono and Makino 2015).
//
// Returns the drift of `channel` against `other`, roughly: it is `known` or 0 unless another is
// clearly better. Nothing if the two have no sound in common. `seconds` has each glimpse's time.
std::optional<double> search_drift(const Glimpses& glimpses, std::span<const double> seconds,
                                   int channel, int other, double known);

}  // namespace bsssep
