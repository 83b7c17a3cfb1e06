// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>
#include <span>

#include "estimation/survey.h"

namespace bsssep {

// The small drift (see search_drift()) of each clock against clock 0 that leaves the sources of
// `demixing` quietest in their pauses: one Gauss-Newton step on the ICA's own cost. `clocks`
// numbers each microphone's clock from 0, and `seconds` has each frame's time.
Eigen::ArrayXd fit_drift(const SparseBins& bins, const Demixing& demixing,
                         std::span<const double> seconds, const Eigen::ArrayXi& clocks);

}  // namespace bsssep
