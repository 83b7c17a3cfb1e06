// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ica/refinement.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ica/refinement.cpp"
#include <hwy/foreach_target.h>

#include "ica/true_outputs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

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
  // With Start::activities, the variance is its geometric mean with them.
  void weigh(int offset, int frames, const Start& start, RealMatrix& weights,
             float* steady_shares) {
    constexpr int kReach = 12;
    const Real floor = all(start.quietest * (kReach + 1));
    const std::span<const float> activities = start.activities;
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

// Refines kTileBins neighbouring bins at a time.
class TileRefiner {
 public:
  TileRefiner(const Spectrogram& mixture, const Start& start, const IcaOptions& options,
              Demixing& result)
      : mixture_(mixture),
        start_(start),
        options_(options),
        result_(result),
        solver_(mixture, options, result),
        frames_(frames_like(mixture)),
        rows_(options.sources, mixture.columns()),
        groups_(kTileBins / kLanes, Group(mixture, options)),
        powers_(options.sources, frames_.rows()),
        true_outputs_(mixture, options) {}

  void refine(int first, const Workers& workers) {
    constexpr int kTrueRounds = 2;
    const int count = std::min(kTileBins, mixture_.blocks() * kBlockBins - first) / kLanes;
    const std::span groups = std::span(groups_).first(count);
    // The last tile is short: what lies beyond it must not depend on this thread's earlier tiles.
    if (groups.size() < groups_.size()) powers_ = TilePowers(options_.sources, frames_.rows());
    for (int g = 0; g < count; ++g) begin(first + g * kLanes, groups[g]);
    converge(first, groups, options_.passes, workers);
    for (int round = 0; first < start_.true_below && round < kTrueRounds; ++round) {
      true_outputs_.apply(first, groups);
      converge(first, groups, 1, workers);
    }
    for (int g = 0; g < count; ++g) solver_.finish(first + g * kLanes, groups[g]);
  }

 private:
  // A spare component much weaker than the one before it is no talker, and would mostly fit chance.
  static void restrain_spare(Real* noise) {
    constexpr float kOfComponentBefore = 3e-3F;
    noise[0] += all(kOfComponentBefore) * noise[0] / noise[-1];
  }

  void begin(int bin, Group& group) {
    if (bin < start_.unwindowed_below) {
      load_windowed(mixture_, bin, frames_);
    } else {
      load(mixture_, bin, frames_);
    }
    solver_.start(bin, frames_, group);
    if (options_.components > options_.sources)
      restrain_spare(group.whitened.noise[0] + options_.sources);
    auto* to = reinterpret_cast<float*>(rows_[0]);
    const int parts = 2 * rows_.rows() * rows_.columns();
    for (int lane = 0; lane < kLanes; ++lane) {
      const float* from =
          start_.unmixing.at(start_.bins[std::min(bin + lane, mixture_.bins() - 1)]);
      for (int part = 0; part < parts; ++part) to[part * kLanes + lane] = from[part * kBlockBins];
    }
    multiply(rows_, group.whitened.colouring, group.w);
    normalise_rows(group.w);
    if (start_.activities.empty() || bin < round_up(start_.restart_bin, kBlockBins)) return;
    constexpr int kSweeps = 6;
    for (int k = 0; k < options_.sources; ++k) {
      for (int t = 0; t < mixture_.rows(); ++t)
        solver_.weights()[t][k] = all(1 / start_.activities[k * mixture_.rows() + t]);
    }
    solver_.update(group, kSweeps);
  }

  void converge(int first, std::span<Group> groups, int passes, const Workers& workers) {
    const int count = static_cast<int>(groups.size());
    for (int g = 0; g < count; ++g) powers_.measure(groups[g], g * kLanes);
    for (int pass = 0; pass < passes; ++pass) {
      workers.check_cancelled();
      float change = 0;
      for (int g = 0; g < count; ++g) {
        powers_.weigh(g * kLanes, mixture_.rows(), start_, solver_.weights(),
                      result_.steady_share.at(first + g * kLanes));
        change += solver_.update(groups[g]);
        if (pass + 1 < passes) powers_.measure(groups[g], g * kLanes);
      }
      if (change < options_.tolerance * count) break;
    }
  }

  const Spectrogram& mixture_;
  const Start& start_;
  const IcaOptions& options_;
  Demixing& result_;
  Solver solver_;
  Matrix frames_;
  Matrix rows_;
  std::vector<Group> groups_;
  TilePowers powers_;
  TrueOutputs true_outputs_;
};

void refine_tiles(const Spectrogram& mixture, const Start& start, const IcaOptions& options,
                  const Workers& workers, Demixing& result) {
  workers.share(divide_up(mixture.bins(), kTileBins), [&](Tasks& tiles) HWY_ATTR {
    TileRefiner refiner(mixture, start, options, result);
    while (const auto tile = tiles.next()) refiner.refine(*tile * kTileBins, workers);
  });
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(refine_tiles);

Demixing refine_bins(const Spectrogram& mixture, const Start& start, const IcaOptions& options,
                     const Workers& workers) {
  Demixing result(mixture, options.sources, options.components);
  result.steady_share = RealBins(mixture.bins(), 1, options.sources);
  HWY_DYNAMIC_DISPATCH(refine_tiles)(mixture, start, options, workers, result);
  return result;
}

}  // namespace bsssep
#endif
