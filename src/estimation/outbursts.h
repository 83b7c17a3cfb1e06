// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "stft/stft.h"

namespace bsssep {

// Turns down the frames that are far louder than the other loud ones, such as a slammed door. They
// would take a talker's place among the principal components. Bins are `bin_hz` apart.
// If `unwanted`, they could not be counted as a source of their own, and other frames stand in for
// them.
void temper_outbursts(double bin_hz, Window window, bool unwanted, Spectrogram& mixture);

}  // namespace bsssep
