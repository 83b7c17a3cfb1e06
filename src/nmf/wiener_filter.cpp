// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/wiener_filter.h"

#include "settings.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nmf/wiener_filter.cpp"
#include <hwy/foreach_target.h>

#include "nmf/mixture-inl.h"
#include "nmf/step-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// Half an update of every single variance, against its own frame, restores the detail that the low
// rank and the pooling of frames took out.
template <class Algebra>
HWY_INLINE void sharpen(Algebra& algebra, const float* spatial, int sources, Real floor,
                        const Real* data, Real* variances) {
  const int size = algebra.size();
  Real fall[Algebra::kEntries];
  Real rise[Algebra::kEntries];
  const auto variance = [&](int n) HWY_ATTR { return variances[n]; };
  mixture_precision(algebra, spatial, sources, floor, variance, fall);
  algebra.sandwich(fall, data, rise);
  for (int n = 0; n < sources; ++n) {
    Real own[Algebra::kEntries];
    load_entries(spatial + n * size * size * kBlockBins, size * size, own);
    variances[n] *= hn::Sqrt(step_ratio(hn::Max(trace_of_product(own, rise, size), all(0)),
                                        hn::Max(trace_of_product(own, fall, size), all(0))));
  }
}

void solve_tile(const SpatialObservation& observation, Tile& tile, Spectrogram& mixture,
                RealBins& kept, RealBins& totals) {
  const Moments& moments = observation.covariances();
  const int sources = totals.columns();
  const int first = tile.first * moments.pooled;
  const int frames = std::min(tile.frames * moments.pooled, mixture.rows() - first);
  with_algebra(moments.channels, [&](auto algebra) HWY_ATTR {
    const int size = algebra.size();
    for (int lane = 0; lane < kBlockBins; lane += kLanes) {
      const int bin = tile.bin + lane;
      const float* spatial = observation.spatial().at(bin);
      const Real floor = load(moments.floors.at(bin));
      float* entry = mixture.at(bin, first);
      float* kept_row = kept.at(bin, first);
      float* total = totals.at(bin);
      for (int t = 0; t < frames; ++t) {
        Complex x[kMaxSpatialChannels];
        for (int i = 0; i < size; ++i) x[i] = load_complex(entry + i * ComplexBins::kStep);
        Real matrix[decltype(algebra)::kEntries];
        outer_product(x, size, moments.diffuse, matrix);
        for (int e = 0; e < size * size; ++e) matrix[e] *= all(moments.scale);
        add_to_diagonal(floor, size, matrix);
        Real variances[kMaxSources];
        const int place = t / moments.pooled * kBlockBins + lane;
        for (int n = 0; n < sources; ++n) variances[n] = load(tile.variance(n) + place);
        sharpen(algebra, spatial, sources, floor, matrix, variances);
        Real sum = all(0);
        for (int n = 0; n < sources; ++n, kept_row += kBlockBins) {
          variances[n] += all(kLeastFactor);
          sum += variances[n];
          store(variances[n], kept_row);
          store(load(total + n * kBlockBins) + variances[n], total + n * kBlockBins);
        }
        store(floor / sum, kept_row);
        kept_row += kBlockBins;
        const auto variance = [&](int n) HWY_ATTR { return variances[n]; };
        mixture_precision(algebra, spatial, sources, floor, variance, matrix);
        for (int i = 0; i < size; ++i, entry += ComplexBins::kStep) {
          store(row_times(matrix, size, i, x), entry);
        }
      }
    }
  });
}

void filter_block(const Spectrogram& solved, const RealBins& variances, const RealBins& spatial,
                  int source, int first, int block, Spectrogram& image) {
  const int size = solved.columns();
  const int sources = spatial.rows();
  for (int bin = block * kBlockBins; bin < (block + 1) * kBlockBins; bin += kLanes) {
    Real own[kMostEntries];
    load_entries(spatial.at(bin, source), size * size, own);
    for (int column = 0; column < image.columns(); ++column) {
      const int microphone = first + column;
      Complex row[kMaxSpatialChannels];
      for (int j = 0; j < size; ++j) row[j] = packed_entry(own, size, microphone, j);
      const float* z = solved.at(bin);
      const float* v = variances.at(bin);
      float* out = image.at(bin, 0, column);
      const int out_step = image.columns() * ComplexBins::kStep;
      for (int t = 0; t < solved.rows(); ++t, v += (sources + 1) * kBlockBins, out += out_step) {
        Complex sum =
            load_complex(z + microphone * ComplexBins::kStep) * load(v + sources * kBlockBins);
        for (int j = 0; j < size; ++j, z += ComplexBins::kStep) {
          sum = mul_add(row[j], load_complex(z), sum);
        }
        store(sum * load(v + source * kBlockBins), out);
      }
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(solve_tile);
HWY_EXPORT(filter_block);

WienerFilter::WienerFilter(Spectrogram mixture, std::span<const Nmf> sources,
                           const SpatialObservation& observation, const Workers& workers)
    : solved_(std::move(mixture)),
      variances_(solved_.bins(), solved_.rows(), static_cast<int>(sources.size()) + 1),
      totals_(solved_.bins(), 1, static_cast<int>(sources.size())),
      spatial_(observation.spatial()) {
  totals_.set_zero();
  for_each_tile(sources, workers, [&](Tile& tile) {
    HWY_DYNAMIC_DISPATCH(solve_tile)(observation, tile, solved_, variances_, totals_);
  });
}

Spectrogram WienerFilter::image(int source, int first, int count, const Workers& workers) const {
  Spectrogram image(solved_.bins(), solved_.rows(), count);
  workers.for_each(image.blocks(), [&](int block) {
    HWY_DYNAMIC_DISPATCH(filter_block)(solved_, variances_, spatial_, source, first, block, image);
  });
  return image;
}

double WienerFilter::power(int source, int microphone) const {
  double sum = 0;
  for (int bin = 0; bin < totals_.bins(); ++bin) {
    sum += *totals_.at(bin, 0, source) *
           *spatial_.at(bin, source, microphone * (solved_.columns() + 1));
  }
  return sum;
}

}  // namespace bsssep
#endif
