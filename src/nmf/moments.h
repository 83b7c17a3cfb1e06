// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "core/bins.h"
#include "core/workers.h"

namespace bsssep {

// The most microphones that a spatial covariance spans. Its cost grows with their cube.
inline constexpr int kMaxSpatialChannels = 8;
// Bounds the condition number of covariances, as single precision needs. See Floor::diffuse.
inline constexpr float kLeastDiffuse = 1e-4F;

// The second moments of a spectrogram, which are all that a Gaussian likelihood needs of it. They
// are scaled to a mean power of 1.
//
// Frames that overlap by 75 % say much the same, so a row is the mean of `pooled` of them: that
// divides the cost of fitting. White noise of power `floors` is added to the data, as it is to the
// models. The Itakura-Saito divergence would otherwise spend its effort on near silence.
struct Moments {
  RealBins values;  // a row per `pooled` frames
  RealBins floors;  // 1 x 1
  RealBins means;   // over the rows
  int pooled = 1;
  int channels = 0;
  float diffuse = 0;
  float scale = 0;  // that powers were multiplied by; 0 for silence, which cannot be fitted
};

// How far below the signal the floor lies, as power ratios.
struct Floor {
  float of_all;
  float of_bin;
  // The share of its trace that is added to the diagonal of every covariance, observed or modelled.
  // More makes direction count for less.
  float diffuse = kLeastDiffuse;
};

// Columns are the channels' powers.
Moments powers_of(const Spectrogram& spectrogram, int pooled, Floor floor, const Workers& workers);
// Columns are the entries of x x^H, as packed-inl.h lays them out.
Moments covariances_of(const Spectrogram& spectrogram, int pooled, Floor floor,
                       const Workers& workers);
// From powers that are already known.
Moments as_moments(RealBins powers, Floor floor, const Workers& workers);

// For packed covariances, a row per source: each one's column at its loudest microphone. For a
// point source that is its steering vector. The result is sources x microphones.
ComplexBins steering_of(const RealBins& spatial);

}  // namespace bsssep
