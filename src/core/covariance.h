// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"

namespace bsssep {

// The mean of x x^H in each bin, as the sum of c c^H over a few strong components c and of white
// noise. Many microphones would make the whole matrix large, and too few frames make it unsure.
struct Covariance {
  ComplexBins components;  // components x microphones
  RealBins noise;          // 1 x 1: the power on each microphone
};

}  // namespace bsssep
