// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "estimation/analysis.h"

namespace bsssep {

// The demixing of all the bins, for the delayed channels of the `audio` that was analysed. Its
// frames may be longer than the survey's.
Demixing complete_analysis(const Analysis& analysis, AudioView audio, const Settings& settings,
                           const Workers& workers);

}  // namespace bsssep
