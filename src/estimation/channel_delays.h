// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>
#include <vector>

#include "estimation/glimpses.h"
#include "ica/ica.h"

namespace bsssep {

// A track that is played into the room, or another recorder, may be out of step with the other
// channels by a part of a frame, which no unmixing matrix can express. Returns the samples by
// which to delay each channel to bring them into step, or nothing if they are.
std::vector<int> find_channel_delays(const Glimpses& glimpses);

// Turns a demixing of the delayed channels into one of the channels as they are.
void include_delays(std::span<const int> delays, Demixing& demixing);

}  // namespace bsssep
