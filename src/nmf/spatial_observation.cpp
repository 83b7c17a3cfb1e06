// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/spatial_observation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nmf/spatial_observation.cpp"
#include <hwy/foreach_target.h>

#include "core/hermitian_eigen-inl.h"
#include "nmf/mixture-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// With P = S^-1 and data X, the log-likelihood -log det S - tr(P X) has the derivative P X P - P by
// S, and so tr(R_n P X P) - tr(R_n P) by v_n.
template <class Algebra>
HWY_INLINE void differentiate_lanes(Algebra& algebra, const Moments& moments,
                                    const RealBins& spatial, int lane, Tile& tile, RealBins* sums) {
  constexpr int kEntries = Algebra::kEntries;
  constexpr int kFrames = kEntries < kMostEntries ? kTileFrames : 4;  // to spare the stack
  const int size = algebra.size();
  const int entries = size * size;
  const int bin = tile.bin + lane;
  const Real floor = load(moments.floors.at(bin));
  const float* all_spatial = spatial.at(bin);
  const int sources = spatial.rows();
  for (int first = 0; first < tile.frames; first += kFrames) {
    const int frames = std::min(kFrames, tile.frames - first);
    const int offset = first * kBlockBins + lane;
    Real falls[kFrames][kEntries];
    Real rises[kFrames][kEntries];
    const float* observed = moments.values.at(bin, tile.first + first);
    for (int t = 0; t < frames; ++t, observed += entries * kBlockBins) {
      const auto variance = [&](int n) HWY_ATTR {
        return load(tile.variance(n) + offset + t * kBlockBins);
      };
      mixture_precision(algebra, all_spatial, sources, floor, variance, falls[t]);
      Real data[kEntries];
      load_entries(observed, entries, data);
      algebra.sandwich(falls[t], data, rises[t]);
    }
    for (int n = 0; n < sources; ++n) {
      Real own[kEntries];
      load_entries(spatial.at(bin, n), entries, own);
      const float* variance = tile.variance(n) + offset;
      const auto reduce = [&](const auto& matrices, float* plane, int part) HWY_ATTR {
        for (int t = 0; t < frames; ++t) {
          store(hn::Max(trace_of_product(own, matrices[t], size), all(0)), plane + t * kBlockBins);
        }
        if (sums == nullptr) return;
        float* total = sums->at(bin, n, part * entries);
        Real sum[kEntries];
        for (int e = 0; e < entries; ++e) {
          sum[e] = tile.first + first > 0 ? load(total + e * kBlockBins) : all(0);
        }
        for (int t = 0; t < frames; ++t) {
          const Real weight = load(variance + t * kBlockBins);
          for (int e = 0; e < entries; ++e) sum[e] = hn::MulAdd(weight, matrices[t][e], sum[e]);
        }
        store_entries(sum, entries, total);
      };
      reduce(rises, tile.rise(n) + offset, 0);
      reduce(falls, tile.fall(n) + offset, 1);
    }
  }
}

void differentiate_covariances(const Moments& moments, const RealBins& spatial, Tile& tile,
                               RealBins* sums) {
  with_algebra(moments.channels, [&](auto algebra) HWY_ATTR {
    for (int lane = 0; lane < kBlockBins; lane += kLanes) {
      differentiate_lanes(algebra, moments, spatial, lane, tile, sums);
    }
  });
}

// Keeps the rows of `factors` for source n, and R = A A^H.
void keep_factors(const Matrix& columns, int bin, int n, float diffuse, ComplexBins& factors,
                  RealBins& spatial) {
  const int size = factors.columns();
  const int rank = factors.rows() / spatial.rows();
  for (int r = 0; r < rank; ++r) {
    for (int i = 0; i < size; ++i) store(columns[r][i], factors.at(bin, n * rank + r, i));
  }
  Real packed[kMostEntries];
  pack(size, packed, [&](int i, int j) HWY_ATTR {
    Complex sum = complex_zero();
    for (int r = 0; r < rank; ++r) sum = mul_conj_add(columns[r][i], columns[r][j], sum);
    return sum;
  });
  load_diagonal(diffuse, size, packed);
  store_entries(packed, size * size, spatial.at(bin, n));
}

void factorise(const RealBins& start, int block, float diffuse, ComplexBins& factors,
               RealBins& spatial) {
  const int size = factors.columns();
  Matrix matrix(size, size);
  Matrix columns(size, size);
  for (int bin = block * kBlockBins; bin < (block + 1) * kBlockBins; bin += kLanes) {
    for (int n = 0; n < spatial.rows(); ++n) {
      Real packed[kMostEntries];
      load_entries(start.at(bin, n), size * size, packed);
      const Real total = trace(packed, size) + all(kTiny);
      for (int e = 0; e < size * size; ++e) packed[e] /= total;
      unpack(packed, matrix);
      set_identity(columns);
      diagonalise(matrix, columns);
      for (int r = 0; r < size; ++r) {
        const Real length = hn::Sqrt(hn::Max(matrix[r][r].re, all(kLeastDiffuse)) * total);
        for (int i = 0; i < size; ++i) columns[r][i] = conj(columns[r][i]) * length;
      }
      keep_factors(columns, bin, n, diffuse, factors, spatial);
    }
  }
}

// With the sums U (rise) and V (fall), the gradient by A is (U - V) A. The step is
//
//   A += (U + V)^-1 (U - V) A / 2,
//
// Fisher scoring damped to the half step of the multiplicative updates. It serves every rank, and
// unlike the EM step it does not slow down as the noise vanishes.
void step_factors(const RealBins& sums, int block, float diffuse, ComplexBins& factors,
                  RealBins& spatial) {
  const int size = factors.columns();
  const int entries = size * size;
  const int rank = factors.rows() / spatial.rows();
  PackedAlgebra<0> algebra(size);
  Matrix columns(rank, size);
  for (int bin = block * kBlockBins; bin < (block + 1) * kBlockBins; bin += kLanes) {
    for (int n = 0; n < spatial.rows(); ++n) {
      Real both[2 * kMostEntries];
      load_entries(sums.at(bin, n), 2 * entries, both);
      Real* rise = both;
      Real* fall = both + entries;
      const Real scale = reciprocal(trace(rise, size) + trace(fall, size) + all(kTiny));
      Real gradient[kMostEntries];
      Real curvature[kMostEntries];
      for (int e = 0; e < entries; ++e) {
        gradient[e] = (rise[e] - fall[e]) * scale;
        curvature[e] = (rise[e] + fall[e]) * scale;
      }
      load_diagonal(diffuse, size, gradient);  // the chain rule through R's diffuse share
      add_to_diagonal(all(kLeastDiffuse), size, curvature);
      Real inverse[kMostEntries];
      algebra.invert(curvature, inverse);
      for (int r = 0; r < rank; ++r) {
        Complex* column = columns[r];
        Complex ascent[kMaxSpatialChannels];
        for (int i = 0; i < size; ++i) column[i] = load_complex(factors.at(bin, n * rank + r, i));
        for (int i = 0; i < size; ++i) ascent[i] = row_times(gradient, size, i, column);
        for (int i = 0; i < size; ++i) {
          column[i] = mul_add(row_times(inverse, size, i, ascent), all(0.5F), column[i]);
        }
      }
      keep_factors(columns, bin, n, diffuse, factors, spatial);
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(differentiate_covariances);
HWY_EXPORT(factorise);
HWY_EXPORT(step_factors);

namespace {

// Gives the first block the total of `band` in every bin.
void total_into_first_block(Band band, RealBins& sums) {
  for (int n = 0; n < sums.rows(); ++n) {
    for (int e = 0; e < sums.columns(); ++e) {
      double total = 0;
      for (int block = band.first; block < band.end; ++block) {
        const float* lanes = sums.at(block * kBlockBins, n, e);
        for (int lane = 0; lane < kBlockBins; ++lane) total += lanes[lane];
      }
      std::fill_n(sums.at(0, n, e), kBlockBins, static_cast<float>(total));
    }
  }
}

template <int kParts>
void repeat_first_block(BinMatrices<kParts>& matrices) {
  const int floats = matrices.rows() * matrices.columns() * matrices.kStep;
  for (int block = 1; block < matrices.blocks(); ++block) {
    std::copy_n(matrices.at(0), floats, matrices.at(block * kBlockBins));
  }
}

}  // namespace

SpatialObservation::SpatialObservation(const Moments& covariances, int sources)
    : covariances_(covariances),
      spatial_(covariances.values.bins(), sources, covariances.values.columns()),
      sums_(spatial_.bins(), sources, 2 * spatial_.columns()) {
  start_round();
}

void SpatialObservation::start_round() {
  const int size = covariances_.channels;
  const int sources = spatial_.rows();
  factors_ = ComplexBins(spatial_.bins(), sources * size, size);
  spatial_.set_zero();
  for (int n = 0; n < sources; ++n) {
    for (int i = 0; i < size; ++i) std::fill_n(spatial_.at(0, n, i * size + i), kBlockBins, 1.F);
  }
  HWY_DYNAMIC_DISPATCH(factorise)(spatial_, 0, covariances_.diffuse, factors_, spatial_);
  repeat_first_block(factors_);
  repeat_first_block(spatial_);
}

void SpatialObservation::start_from(const RealBins& spatial, int rank, const Workers& workers) {
  factors_ = ComplexBins(spatial_.bins(), spatial_.rows() * rank, covariances_.channels);
  workers.for_each(spatial_.blocks(), [&](int block) {
    HWY_DYNAMIC_DISPATCH(factorise)(spatial, block, covariances_.diffuse, factors_, spatial_);
  });
}

void SpatialObservation::differentiate(Tile& tile, bool gather) {
  HWY_DYNAMIC_DISPATCH(differentiate_covariances)
  (covariances_, spatial_, tile, gather ? &sums_ : nullptr);
}

void SpatialObservation::adapt(Band band, const Workers& workers) {
  if (tied_) {
    total_into_first_block(band, sums_);
    HWY_DYNAMIC_DISPATCH(step_factors)(sums_, 0, covariances_.diffuse, factors_, spatial_);
    repeat_first_block(factors_);
    repeat_first_block(spatial_);
    return;
  }
  workers.for_each(band.end - band.first, [&](int block) {
    HWY_DYNAMIC_DISPATCH(step_factors)
    (sums_, band.first + block, covariances_.diffuse, factors_, spatial_);
  });
}

}  // namespace bsssep
#endif
