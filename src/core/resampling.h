// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>

namespace bsssep {

// out[n] = in(start + n * step) by a windowed sinc, for a `step` within a thousandth of one. `in`
// is zero beyond its ends.
void resample(std::span<const float> in, double start, double step, std::span<float> out);

}  // namespace bsssep
