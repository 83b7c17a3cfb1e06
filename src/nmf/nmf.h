// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "core/bins.h"
#include "core/workers.h"

namespace bsssep {

// Frames that are worked on together, so that they stay in the first-level cache.
inline constexpr int kTileFrames = 32;

// One source's variance in every bin and frame: v(f, t) = sum_k W(f, k) H(t, k).
class Nmf {
 public:
  // `patterns` is 1 x components. Activations start at `activation`.
  Nmf(RealBins patterns, int frames, float activation);
  // A start that scatters about one column of `spectra`, the same for the same `seed`.
  static Nmf random(const RealBins& spectra, int column, int components, int frames, unsigned seed);

  [[nodiscard]] int components() const { return patterns_.columns(); }
  [[nodiscard]] int frames() const { return frames_; }
  // W
  RealBins& patterns() { return patterns_; }
  [[nodiscard]] const RealBins& patterns() const { return patterns_; }
  // One row of H. Rows are stride() apart, and zeros pad them and the last tile.
  float* activations(int frame) { return &activations_[std::size_t{1} * frame * stride()]; }
  [[nodiscard]] const float* activations(int frame) const {
    return &activations_[std::size_t{1} * frame * stride()];
  }
  [[nodiscard]] int stride() const { return round_up(components(), kBlockBins); }

  // Whether fitting leaves W as it is.
  bool patterns_fixed = false;

 private:
  RealBins patterns_;
  int frames_;
  Floats activations_;
};

// One block of bins over at most kTileFrames frames. Each plane is [frame][bin in block].
struct Tile {
  static constexpr int kPlane = kTileFrames * kBlockBins;

  explicit Tile(std::size_t sources) : planes_(3 * sources * kPlane, 0.F) {}
  // Moves to a place and computes every source's variance there.
  void evaluate(std::span<const Nmf> sources, int block, int first_frame);

  float* variance(int source) { return &planes_[3 * source * kPlane]; }
  // The log-likelihood's derivative by the variance is rise - fall. Neither is negative.
  float* rise(int source) { return variance(source) + kPlane; }
  float* fall(int source) { return variance(source) + 2 * kPlane; }

  int bin = 0;
  int first = 0;
  int frames = 0;

 private:
  Floats planes_;
};

// Calls `body` with every tile, evaluated. Each block's tiles come in order and from one thread.
void for_each_tile(std::span<const Nmf> sources, const Workers& workers,
                   const std::function<void(Tile&)>& body);

// Blocks [first, end).
struct Band {
  int first = 0;
  int end = 0;
};

// What was observed, and how it follows from the sources' variances.
class Observation {
 public:
  virtual ~Observation() = default;

  // Fills in rise and fall. With `gather`, it also sums what adapt() needs; each block's tiles then
  // come in order and from one thread.
  virtual void differentiate(Tile& tile, bool gather) = 0;
  // Improves its own parameters in `band`.
  virtual void adapt(Band band, const Workers& workers) = 0;
  // Whether those parameters multiply the variances. W and they then take half a step each.
  [[nodiscard]] virtual bool scales_variances() const = 0;
};

// The Itakura-Saito multiplicative updates, which never lower the likelihood of `band` (Fevotte and
// Idier 2011): H *= (W^T rise) / (W^T fall), and likewise W.
//
// Returns a lower bound on what a half step would gain in log-likelihood per source, bin and frame.
float update_activations(std::span<Nmf> sources, Observation& observation, Band band,
                         const Workers& workers);
// Updates W and the observation's parameters.
void update_patterns(std::span<Nmf> sources, Observation& observation, Band band,
                     const Workers& workers);

// When to stop.
struct Stopping {
  int iterations = 0;
  float least_gain = 0;  // see update_activations()

  // Exactly `asked` iterations, unless that is 0.
  [[nodiscard]] Stopping unless(int asked) const { return asked > 0 ? Stopping{asked, 0} : *this; }
};

// Alternates both updates in `band`.
void fit(std::span<Nmf> sources, Observation& observation, Band band, Stopping stopping,
         const Workers& workers);
// Fits the blocks above `band` to the activations found in it. They hold little power, and most of
// the bins.
void extend_upwards(std::span<Nmf> sources, Observation& observation, Band band,
                    const Workers& workers);
// The blocks below `hertz`.
Band band_below(double hertz, int rate, int frame_size);

}  // namespace bsssep
