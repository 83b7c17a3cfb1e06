// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "ica/ica.h"

namespace bsssep {

// Whether `source` is the only one on that channel, so that filtering could only add error. ICA
// gives the others some presence there by chance; real leakage, however faint, is alike in nearby
// bins.
bool is_clean_track(const Demixing& demixing, int source, int microphone);

}  // namespace bsssep
