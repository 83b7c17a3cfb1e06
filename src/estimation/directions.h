// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>

#include "ica/ica.h"

namespace bsssep {

// Sources x sources, up to 1: how alike their direct paths are. Averaging the phases between
// neighbouring microphones over wide bands leaves little of the echo.
Eigen::ArrayXXf compare_directions(const Demixing& demixing, double bin_hz);

}  // namespace bsssep
