// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"
#include "core/workers.h"
#include "ica/ica.h"

namespace bsssep {

// |B_k y_k(t)|^2: each source's power summed over the microphones, as frames x sources.
RealBins image_powers(const Spectrogram& mixture, const Demixing& demixing, const Workers& workers);

}  // namespace bsssep
