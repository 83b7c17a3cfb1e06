// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ica/ica.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ica/ica.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "ica/updates-inl.h"
#include "ica/whitened-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// One vector of bins, which stays in cache through all its passes.
struct Group {
  Group(const Spectrogram& mixture, const IcaOptions& options)
      : whitened(mixture, options.components), w(options.sources, options.components) {}

  Whitened whitened;
  Matrix w;  // y = w z
};

// What separate_bins() and refine_bins() share. They differ in how they weigh the frames.
class Solver {
 public:
  Solver(const Spectrogram& mixture, const IcaOptions& options, Demixing& result)
      : options_(options),
        result_(result),
        frames_(mixture.rows()),
        whitener_(mixture),
        weights_(round_up(frames_, kFrameStep), options.sources),
        covariances_(options.sources, Matrix(options.components, options.components)),
        before_(options.sources, options.components),
        rows_(options.sources, mixture.columns()),
        dual_(options.sources, options.components),
        projection_(options.sources, options.components),
        gradient_(options.sources, options.components) {}

  void start(int bin, Group& group) {
    whitener_.whiten(bin, group.whitened, result_.covariance);
    set_identity(group.w);
  }

  // Starts from the given unmixing matrices instead.
  void start(int bin, const Start& given, Group& group) {
    start(bin, group);
    auto* to = reinterpret_cast<float*>(rows_[0]);
    const int parts = 2 * rows_.rows() * rows_.columns();
    for (int lane = 0; lane < kLanes; ++lane) {
      const float* from =
          given.unmixing.at(given.bins[std::min<std::size_t>(bin + lane, given.bins.size() - 1)]);
      for (int part = 0; part < parts; ++part) to[part * kLanes + lane] = from[part * kBlockBins];
    }
    multiply(rows_, group.whitened.colouring, group.w);
    normalise(group.w);
  }

  // frames x sources, for the next update().
  RealMatrix& weights() { return weights_; }

  // Returns how much the outputs changed: the power of the difference, of unit-power outputs.
  // A second sweep over the sources costs far less than new covariances, and gains as much.
  float update(Group& group, int sweeps = 2) {
    weighted_covariances(group.whitened.frames, weights_, covariances_.data());
    for (int k = 0; k < options_.sources; ++k) {
      Real even = all(0);
      Real odd = all(0);
      for (int t = 1; t < frames_; t += 2) {
        even += weights_[t - 1][k];
        odd += weights_[t][k];
      }
      const Real total = even + odd + weights_[0][k];
      for (int i = 0; i < options_.components; ++i) {
        covariances_[k][i][i].re += total * group.whitened.noise[0][i];
      }
    }
    before_ = group.w;
    if (options_.rule == IcaRule::kAuxiliary) {
      projection_.update(covariances_, group.w, sweeps);
    } else {
      gradient_.update(covariances_, group.w);
    }
    Real change = all(0);
    for (int k = 0; k < options_.sources; ++k) {
      for (int i = 0; i < options_.components; ++i) change += norm(group.w[k][i] - before_[k][i]);
    }
    return sum_of_lanes(change) / (kLanes * options_.sources);
  }

  void finish(int bin, Group& group) {
    normalise(group.w);
    multiply(group.w, group.whitened.whitening, rows_);
    store(rows_, bin, result_.unmixing);
    dual_.compute(group.w);
    for (int k = 0; k < rows_.rows(); ++k) {
      for (int m = 0; m < rows_.columns(); ++m) {
        rows_[k][m] = dot_conj(group.whitened.colouring[m], dual_[k], options_.components);
      }
    }
    store(rows_, bin, result_.steering);
  }

 private:
  static void normalise(Matrix& w) {
    for (int k = 0; k < w.rows(); ++k) {
      const Real scale = reciprocal(hn::Sqrt(squared_length(w[k], w.columns()) + all(kTiny)));
      for (int i = 0; i < w.columns(); ++i) w[k][i] = w[k][i] * scale;
    }
  }

  const IcaOptions& options_;
  Demixing& result_;
  int frames_;
  Whitener whitener_;
  RealMatrix weights_;
  std::vector<Matrix> covariances_;
  Matrix before_;
  Matrix rows_;
  Dual dual_;
  IterativeProjection projection_;
  NaturalGradient gradient_;
};

// (|y|^2 + floor)^-0.75: a source model a little sparser than Laplace's.
HWY_INLINE Real sparse_weight(Complex y, Real floor) {
  const Real inverse = hn::ApproximateReciprocalSqrt(norm(y) + floor);
  return inverse * inverse * hn::ApproximateReciprocalSqrt(inverse);
}

// phi(y) / y for Quan and Bae's phi(y) = tanh(gamma |y|) y / |y|.
HWY_INLINE Real tanh_weight(Complex y) {
  constexpr float kGamma = 100;
  const Real size = hn::Sqrt(norm(y) + all(kTiny));
  return hn::Tanh(kTag, size * all(kGamma)) / size;
}

void separate_blocks(const Spectrogram& mixture, const IcaOptions& options, Tasks& blocks,
                     const Workers& workers, Demixing& result) {
  Solver solver(mixture, options, result);
  Group group(mixture, options);
  const Real per_frame = all(1.F / mixture.rows());
  const Real floor = all(0.01F);  // 20 dB below the mean
  const int stride = options.sources;
  while (const auto block = blocks.next()) {
    for (int bin = *block * kBlockBins; bin < (*block + 1) * kBlockBins; bin += kLanes) {
      solver.start(bin, group);
      for (int pass = 0; pass < options.passes; ++pass) {
        workers.check_cancelled();
        for (int k = 0; k < options.sources; ++k) {
          Real* weights = solver.weights()[0] + k;
          if (options.rule == IcaRule::kAuxiliary) {
            filter_frames(group.w[k], group.whitened.frames, [=](int t, Complex y) HWY_ATTR {
              weights[t * stride] = sparse_weight(y, floor);
            });
          } else {
            filter_frames(group.w[k], group.whitened.frames, [=](int t, Complex y) HWY_ATTR {
              weights[t * stride] = tanh_weight(y) * per_frame;
            });
          }
        }
        if (solver.update(group) < options.tolerance) break;
      }
      solver.finish(bin, group);
    }
  }
}

constexpr int kTileBins = 64;

// |y_k(t)|^2 for a tile of neighbouring bins, with zeros on both sides.
class TilePowers {
 public:
  TilePowers(int sources, int frames)
      : frames_(frames), powers_(std::size_t{kStride} * sources * frames + kBlockBins, 0.F) {}

  void measure(const Group& group, int offset) {
    for (int k = 0; k < group.w.rows(); ++k) {
      float* powers = at(k, offset);
      filter_frames(group.w[k], group.whitened.frames,
                    [=](int t, Complex y) HWY_ATTR { store(norm(y), powers + t * kStride); });
    }
  }

  // 1 / variance, for a Gaussian source whose variance is its mean power over the bins nearby. Bins
  // side by side say the same, so every other one will do. The weighted mean power is that of the
  // source's pauses, and goes to `steady_shares`.
  // With `activities` (see Start), the variance is its geometric mean with them.
  void weigh(int offset, int frames, std::span<const float> activities, RealMatrix& weights,
             float* steady_shares) {
    constexpr int kReach = 12;
    const Real floor = all(1e-4F * (kReach + 1));  // 40 dB below the mean
    for (int k = 0; k < weights.columns(); ++k) {
      const float* powers = at(k, offset);
      Real weighted_power = all(0);
      Real total = all(0);
      for (int t = 0; t < frames; ++t, powers += kStride) {
        Real sum = load(powers) + floor;
        for (int d = 2; d <= kReach; d += 2) sum += load(powers - d) + load(powers + d);
        const Real weight =
            activities.empty()
                ? hn::ApproximateReciprocal(sum)
                : hn::ApproximateReciprocalSqrt(sum * all(activities[k * frames + t]));
        weights[t][k] = weight;
        weighted_power = hn::MulAdd(weight, load(powers), weighted_power);
        total += weight;
      }
      store(weighted_power / total, steady_shares + k * RealBins::kStep);
    }
  }

 private:
  static constexpr int kStride = kBlockBins + kTileBins;
  float* at(int k, int offset) {
    return &powers_[std::size_t{kStride} * k * frames_ + kBlockBins + offset];
  }

  int frames_;
  Floats powers_;
};

void refine_tiles(const Spectrogram& mixture, const Start& start, const IcaOptions& options,
                  Tasks& tiles, const Workers& workers, Demixing& result) {
  Solver solver(mixture, options, result);
  std::vector<Group> groups(kTileBins / kLanes, Group(mixture, options));
  TilePowers powers(options.sources, solver.weights().rows());
  while (const auto tile = tiles.next()) {
    const int first = *tile * kTileBins;
    const int count = std::min(kTileBins, mixture.blocks() * kBlockBins - first) / kLanes;
    // The last tile is short: what lies beyond it must not depend on this thread's earlier tiles.
    if (count < std::ssize(groups)) powers = TilePowers(options.sources, solver.weights().rows());
    for (int g = 0; g < count; ++g) {
      solver.start(first + g * kLanes, start, groups[g]);
      if (!start.activities.empty() &&
          first + g * kLanes >= round_up(start.restart_bin, kBlockBins)) {
        constexpr int kSweeps = 6;
        for (int k = 0; k < options.sources; ++k) {
          for (int t = 0; t < mixture.rows(); ++t)
            solver.weights()[t][k] = all(1 / start.activities[k * mixture.rows() + t]);
        }
        solver.update(groups[g], kSweeps);
      }
      powers.measure(groups[g], g * kLanes);
    }
    for (int pass = 0; pass < options.passes; ++pass) {
      workers.check_cancelled();
      float change = 0;
      for (int g = 0; g < count; ++g) {
        powers.weigh(g * kLanes, mixture.rows(), start.activities, solver.weights(),
                     result.steady_share.at(first + g * kLanes));
        change += solver.update(groups[g]);
        if (pass + 1 < options.passes) powers.measure(groups[g], g * kLanes);
      }
      if (change < options.tolerance * count) break;
    }
    for (int g = 0; g < count; ++g) solver.finish(first + g * kLanes, groups[g]);
  }
}

int tile_count(const Spectrogram& mixture) { return divide_up(mixture.bins(), kTileBins); }

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(separate_blocks);
HWY_EXPORT(refine_tiles);
HWY_EXPORT(tile_count);

namespace {

Demixing allocate_demixing(const Spectrogram& mixture, int sources) {
  const int bins = mixture.bins();
  const int microphones = mixture.columns();
  return {{bins, sources, microphones},
          {bins, sources, microphones},
          {bins, microphones, microphones},
          {}};
}

}  // namespace

Demixing separate_bins(const Spectrogram& mixture, const IcaOptions& options,
                       const Workers& workers) {
  Demixing result = allocate_demixing(mixture, options.sources);
  workers.share(mixture.blocks(), [&](Tasks& blocks) {
    HWY_DYNAMIC_DISPATCH(separate_blocks)(mixture, options, blocks, workers, result);
  });
  return result;
}

Demixing refine_bins(const Spectrogram& mixture, const Start& start, const IcaOptions& options,
                     const Workers& workers) {
  Demixing result = allocate_demixing(mixture, options.sources);
  result.steady_share = RealBins(mixture.bins(), 1, options.sources);
  workers.share(HWY_DYNAMIC_DISPATCH(tile_count)(mixture), [&](Tasks& tiles) {
    HWY_DYNAMIC_DISPATCH(refine_tiles)(mixture, start, options, tiles, workers, result);
  });
  return result;
}

}  // namespace bsssep
#endif
