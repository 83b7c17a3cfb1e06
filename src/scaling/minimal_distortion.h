// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"
#include "ica/ica.h"

namespace bsssep {

// A signal to be made from a demixing: one source as a microphone hears it (the minimal distortion
// principle, Matsuoka and Nakashima 2001), and a share of what no source accounts for there.
struct ImageRequest {
  static constexpr int kNoSource = -1;
  static constexpr int kAllSources = -2;
  int source = kNoSource;
  int microphone = 0;
  float residual = 0;
};

// Takes what is steady in each bin out of one source, by a Wiener gain, and so leaves it to the
// residual.
void drop_steady_part(int source, bool sways, double bin_hz, Demixing& demixing);

// Multiplies one source's power in the mixture's covariance by `gain`, but for its steady part.
void amplify_in_covariance(int source, float gain, Demixing& demixing);

// The frequency response that gives such a signal: 1 x microphones.
ComplexBins image_response(const Demixing& demixing, const ImageRequest& request);

}  // namespace bsssep
