// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/direction_clusters.h"

#include <random>

#include "alignment/alignment.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nmf/direction_clusters.cpp"
#include <hwy/foreach_target.h>

#include "nmf/packed-inl.h"

#ifndef BSSSEP_NMF_CLUSTERING_
#define BSSSEP_NMF_CLUSTERING_
namespace bsssep {

// One window's clustering.
struct Clustering {
  const Moments& data;
  RealBins posteriors;  // frames x sources; they are the priors when a step begins
  RealBins spatial;     // starts as the remembered one
  RealBins counts;      // 1 x sources: frames of this window in each cluster
  const RealBins* remembered = nullptr;
  const RealBins* remembered_counts = nullptr;
};

}  // namespace bsssep
#endif

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// One EM step. With q = tr(R^-1 X) / tr(X) over M microphones, the posterior is in proportion to
// prior / (q^M det R), and R to the sum of posterior X / (q tr(X)).
template <class Algebra>
HWY_INLINE void step_lanes(Algebra& algebra, int bin, Clustering& state) {
  constexpr int kEntries = Algebra::kEntries;
  constexpr float kAudible = 10;  // times the floor: weaker frames have no direction to speak of
  const int size = algebra.size();
  const int entries = size * size;
  const int sources = state.spatial.rows();
  const Real threshold = load(state.data.floors.at(bin)) * all(kAudible * size);
  Real inverses[kMaxSources][kEntries];
  Real sums[kMaxSources][kEntries];
  Real volumes[kMaxSources];  // 1 / det R
  Real counts[kMaxSources];
  for (int n = 0; n < sources; ++n) {
    load_entries(state.spatial.at(bin, n), entries, sums[n]);
    volumes[n] = algebra.invert(sums[n], inverses[n]);
    counts[n] = all(0);
    for (int e = 0; e < entries; ++e) {
      sums[n][e] = state.remembered == nullptr ? all(0)
                                               : load(state.remembered->at(bin, n, e)) *
                                                     load(state.remembered_counts->at(bin, 0, n));
    }
  }
  const float* observed = state.data.values.at(bin);
  float* posterior = state.posteriors.at(bin);
  for (int t = 0; t < state.posteriors.rows(); ++t, observed += entries * kBlockBins) {
    Real data[kEntries];
    load_entries(observed, entries, data);
    const Real power = trace(data, size);
    Real nearness[kMaxSources];  // 1 / q
    Real odds[kMaxSources];
    Real total = all(1e-30F);
    for (int n = 0; n < sources; ++n) {
      nearness[n] = power / trace_of_product(inverses[n], data, size);
      odds[n] = volumes[n] * load(posterior + n * kBlockBins);
      for (int i = 0; i < size; ++i) odds[n] *= nearness[n];
      total += odds[n];
    }
    const Real inverse_total = reciprocal(total);
    const Real heard = reciprocal(power + threshold);
    for (int n = 0; n < sources; ++n, posterior += kBlockBins) {
      const Real probability = odds[n] * inverse_total;
      store(probability, posterior);
      counts[n] += probability * heard * power;
      const Real weight = probability * heard * nearness[n] * all(size);
      for (int e = 0; e < entries; ++e) sums[n][e] = hn::MulAdd(weight, data[e], sums[n][e]);
    }
  }
  for (int n = 0; n < sources; ++n) {
    add_to_diagonal(all(kTiny), size, sums[n]);
    const Real scale = all(size) / trace(sums[n], size);
    for (int e = 0; e < entries; ++e) store(sums[n][e] * scale, state.spatial.at(bin, n, e));
    store(counts[n], state.counts.at(bin, 0, n));
  }
}

void step_clusters(int block, Clustering& state) {
  with_algebra(state.data.channels, [&](auto algebra) HWY_ATTR {
    for (int lane = 0; lane < kBlockBins; lane += kLanes) {
      step_lanes(algebra, block * kBlockBins + lane, state);
    }
  });
}

// Priors that are the same for all frames of a bin.
void average_over_frames(int block, RealBins& posteriors) {
  const int step = posteriors.columns() * kBlockBins;
  float* first = posteriors.at(block * kBlockBins);
  for (int i = 0; i < step; i += kLanes) {
    Real sum = all(kTiny);
    for (int t = 0; t < posteriors.rows(); ++t) sum += load(first + t * step + i);
    for (int t = 0; t < posteriors.rows(); ++t)
      store(sum / all(posteriors.rows()), first + t * step + i);
  }
}

// Priors from the neighbouring bins of the same frame, which tie the bins' clusters together.
void average_over_neighbours(RealBins& posteriors, Tasks& frames) {
  constexpr int kReach = 4;
  constexpr float kLeastPrior = 0.3F;
  const int bins = posteriors.blocks() * kBlockBins;
  Floats padded(bins + 2 * kReach, 0.F);
  float* line = padded.data() + kReach;
  while (const auto t = frames.next()) {
    for (int n = 0; n < posteriors.columns(); ++n) {
      for (int bin = 0; bin < bins; bin += kLanes)
        store(load(posteriors.at(bin, *t, n)), line + bin);
      for (int bin = 0; bin < bins; bin += kLanes) {
        Real sum = all(kLeastPrior);
        for (int offset = -kReach; offset <= kReach; ++offset) sum += load(line + bin + offset);
        store(sum, posteriors.at(bin, *t, n));
      }
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(step_clusters);
HWY_EXPORT(average_over_frames);
HWY_EXPORT(average_over_neighbours);

namespace {

void step_bins_apart(int steps, Clustering& state, const Workers& workers) {
  workers.for_each(state.spatial.blocks(), [&](int block) {
    for (int step = 0; step < steps; ++step) {
      HWY_DYNAMIC_DISPATCH(step_clusters)(block, state);
      if (step + 1 < steps) HWY_DYNAMIC_DISPATCH(average_over_frames)(block, state.posteriors);
    }
  });
}

void step_bins_together(int steps, Clustering& state, const Workers& workers) {
  for (int step = 0; step < steps; ++step) {
    workers.share(state.posteriors.rows(), [&](Tasks& frames) {
      HWY_DYNAMIC_DISPATCH(average_over_neighbours)(state.posteriors, frames);
    });
    step_bins_apart(1, state, workers);
  }
}

void reorder(const BinOrders& orders, Clustering& state) {
  reorder_columns(orders, state.posteriors);
  reorder_columns(orders, state.counts);
  reorder_rows(orders, state.spatial);
}

// Gives each cluster the number of the earlier one whose covariances are nearest.
void number_like(const RealBins& earlier, Clustering& state) {
  const int sources = earlier.rows();
  Scores scores{};
  for (int bin = 0; bin < earlier.bins(); ++bin) {
    for (int old = 0; old < sources; ++old) {
      for (int n = 0; n < sources; ++n) {
        for (int e = 0; e < earlier.columns(); ++e) {
          scores[old][n] += *earlier.at(bin, old, e) * *state.spatial.at(bin, n, e);
        }
      }
    }
  }
  reorder(BinOrders(earlier.bins(), assign_best(scores, sources)), state);
}

// Round clusters, and random priors that are the same in every bin.
void start_afresh(Clustering& state) {
  const int size = state.data.channels;
  std::minstd_rand engine;
  state.spatial.set_zero();
  for (int n = 0; n < state.spatial.rows(); ++n) {
    for (int bin = 0; bin < state.spatial.bins(); bin += kBlockBins) {
      for (int i = 0; i < size; ++i) {
        std::fill_n(state.spatial.at(bin, n, i * size + i), kBlockBins, 1.F);
      }
    }
    for (int t = 0; t < state.posteriors.rows(); ++t) {
      const float draw =
          static_cast<float>(engine()) / static_cast<float>(std::minstd_rand::modulus);
      for (int bin = 0; bin < state.spatial.bins(); bin += kBlockBins) {
        std::fill_n(state.posteriors.at(bin, t, n), kBlockBins, draw * draw);
      }
    }
  }
}

}  // namespace

RealBins DirectionClusters::fit(const Moments& covariances, float fresh, const Workers& workers) {
  constexpr int kStepsApart = 20;
  constexpr int kStepsTogether = 10;
  constexpr int kAlignments = 2;
  const int bins = covariances.values.bins();
  const int frames = covariances.values.rows();
  Clustering state{covariances, RealBins(bins, frames, sources_),
                   RealBins(bins, sources_, covariances.values.columns()),
                   RealBins(bins, 1, sources_)};
  // Clusters from too little audio would be a trap, so they only lend the next ones their numbers.
  const bool settled = frames_heard_ >= memory_ * sources_;
  if (settled) {
    state.spatial = spatial_;
    state.posteriors.set_zero();
    state.remembered = &spatial_;
    state.remembered_counts = &weights_;
    // Frames that earlier windows had are in the remembered clusters already.
    step_bins_together(static_cast<int>(kStepsTogether * std::clamp(4 * fresh, 0.5F, 2.F)), state,
                       workers);
  } else {
    start_afresh(state);
    step_bins_apart(kStepsApart, state, workers);
    for (int round = 0; round < kAlignments; ++round) {
      const PowerRatios ratios(state.posteriors, workers);
      reorder(align_clustered(ratios, bin_hertz_), state);
      step_bins_together(kStepsTogether, state, workers);
    }
    if (spatial_.bins() > 0) number_like(spatial_, state);
  }

  float audible_frames = 0;
  for (int bin = 0; bin < state.counts.blocks() * kBlockBins; ++bin) {
    float in_bin = 0;
    for (int n = 0; n < sources_; ++n) {
      float& count = *state.counts.at(bin, 0, n);
      audible_frames = std::max(audible_frames, in_bin += count);
      count = std::min(memory_, settled ? *weights_.at(bin, 0, n) + fresh * count : count);
    }
  }
  weights_ = std::move(state.counts);
  spatial_ = std::move(state.spatial);
  frames_heard_ += fresh * audible_frames;
  return std::move(state.posteriors);
}

}  // namespace bsssep
#endif
