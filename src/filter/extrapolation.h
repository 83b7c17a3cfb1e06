// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>

#include "core/audio.h"

namespace bsssep {

// Fills `audio` beyond its first `known` samples with a continuation that dies away to the DC
// offset. A sudden end would click through filters that look ahead, above all those of close-set
// microphones. One linear predictor serves all channels, so that they keep their relations, and a
// short one across them adds what only some have heard yet.
void extrapolate(AudioSpan audio, std::int64_t known, int rate);

}  // namespace bsssep
