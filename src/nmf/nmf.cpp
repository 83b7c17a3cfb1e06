// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/nmf.h"

#include <numeric>
#include <random>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nmf/nmf.cpp"
#include <hwy/foreach_target.h>

#include "nmf/step-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

constexpr int kRowsAtOnce = 4;

// Scalars, [row][inner], with any steps.
struct Left {
  const float* data;
  int row_step;
  int inner_step;
};

// out[row][0..16) = (kAdd ? out : 0) + sum_i left(row, i) right[i][0..16). Rows are rounded up to
// kRowsAtOnce. All three products of NMF have this shape.
template <bool kAdd>
HWY_INLINE void product(Left left, int rows, int inner, const float* right, int right_step,
                        float* out, int out_step) {
  constexpr int kWidth = kLanes < kBlockBins ? 2 : 1;  // vectors
  for (int row = 0; row < rows; row += kRowsAtOnce) {
    for (int column = 0; column < kBlockBins; column += kWidth * kLanes) {
      float* corner = out + row * out_step + column;
      Real sums[kRowsAtOnce][kWidth];
      for (int r = 0; r < kRowsAtOnce; ++r) {
        for (int v = 0; v < kWidth; ++v) {
          sums[r][v] = kAdd ? load(corner + r * out_step + v * kLanes) : all(0);
        }
      }
      const float* a = left.data + row * left.row_step;
      const float* b = right + column;
      for (int i = 0; i < inner; ++i, a += left.inner_step, b += right_step) {
        for (int r = 0; r < kRowsAtOnce; ++r) {
          const Real factor = all(a[r * left.row_step]);
          for (int v = 0; v < kWidth; ++v) {
            sums[r][v] = hn::MulAdd(factor, load(b + v * kLanes), sums[r][v]);
          }
        }
      }
      for (int r = 0; r < kRowsAtOnce; ++r) {
        for (int v = 0; v < kWidth; ++v) store(sums[r][v], corner + r * out_step + v * kLanes);
      }
    }
  }
}

void tile_variance(const Nmf& nmf, const Tile& tile, float* variance) {
  product<false>({nmf.activations(tile.first), nmf.stride(), 1}, tile.frames, nmf.components(),
                 nmf.patterns().at(tile.bin), kBlockBins, variance, kBlockBins);
}

// sums[k][bin] += sum_t H(t, k) plane[t][bin]
void sum_over_frames(const Nmf& nmf, const Tile& tile, const float* plane, float* sums) {
  product<true>({nmf.activations(tile.first), 1, nmf.stride()}, nmf.components(), tile.frames,
                plane, kBlockBins, sums, kBlockBins);
}

// sums[t][k] += sum_bin plane[t][bin] patterns[bin][k]
void sum_over_bins(const float* patterns, int stride, const Tile& tile, const float* plane,
                   float* sums) {
  for (int k = 0; k < stride; k += kBlockBins) {
    product<true>({plane, kBlockBins, 1}, tile.frames, kBlockBins, patterns + k, stride, sums + k,
                  stride);
  }
}

// Returns sum value (sqrt(rise) - sqrt(fall))^2, by which a half step lowers the majoriser.
float step_all(float* values, const float* rise, const float* fall, int count, bool half) {
  Real gain = all(0);
  for (int i = 0; i < count; i += kLanes) {
    const Real value = load(values + i);
    const Real ratio = step_ratio(load(rise + i), load(fall + i));
    const Real root = hn::Sqrt(ratio);
    gain += value * load(fall + i) * (root - all(1)) * (root - all(1));
    const Real stepped = hn::Max(value * (half ? root : ratio), all(kLeastFactor));
    store(hn::IfThenElseZero(value > all(0), stepped), values + i);  // padding stays zero
  }
  return sum_of_lanes(gain);
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(tile_variance);
HWY_EXPORT(sum_over_frames);
HWY_EXPORT(sum_over_bins);
HWY_EXPORT(step_all);

namespace {

// Sums of rise and of fall for one source.
struct Sums {
  void reset(int size) {
    rise.assign(size, 0.F);
    fall.assign(size, 0.F);
  }
  float step(float* values, int count, bool half) const {
    return HWY_DYNAMIC_DISPATCH(step_all)(values, rise.data(), fall.data(), count, half);
  }
  Floats rise;
  Floats fall;
};

// W as [bin][component], in rows of stride().
Floats transposed_patterns(const Nmf& nmf, Band band) {
  Floats rows(std::size_t{1} * band.end * kBlockBins * nmf.stride(), 0.F);
  for (int bin = band.first * kBlockBins; bin < band.end * kBlockBins; ++bin) {
    const float* pattern = nmf.patterns().at(bin);
    float* row = &rows[std::size_t{1} * bin * nmf.stride()];
    for (int k = 0; k < nmf.components(); ++k) row[k] = pattern[k * kBlockBins];
  }
  return rows;
}

}  // namespace

Nmf::Nmf(RealBins patterns, int frames, float activation)
    : patterns_(std::move(patterns)),
      frames_(frames),
      activations_(std::size_t{1} * round_up(frames, kTileFrames) * stride(), 0.F) {
  for (int t = 0; t < frames; ++t) std::fill_n(activations(t), components(), activation);
}

Nmf Nmf::random(const RealBins& spectra, int column, int components, int frames, unsigned seed) {
  std::minstd_rand engine(seed + 1);
  const auto about_one = [&](float spread) {
    return 1 + spread * (2 * static_cast<float>(engine()) /
                             static_cast<float>(std::minstd_rand::modulus) -
                         1);
  };
  Nmf nmf(RealBins(spectra.bins(), 1, components), frames, 0);
  for (int bin = 0; bin < spectra.blocks() * kBlockBins; ++bin) {
    for (int k = 0; k < components; ++k) {
      *nmf.patterns_.at(bin, 0, k) = *spectra.at(bin, 0, column) * about_one(0.5F);
    }
  }
  for (int t = 0; t < frames; ++t) {
    for (int k = 0; k < components; ++k) nmf.activations(t)[k] = about_one(0.9F) / components;
  }
  return nmf;
}

void Tile::evaluate(std::span<const Nmf> sources, int block, int first_frame) {
  bin = block * kBlockBins;
  first = first_frame;
  frames = std::min(kTileFrames, sources[0].frames() - first);
  for (int n = 0; n < std::ssize(sources); ++n) {
    HWY_DYNAMIC_DISPATCH(tile_variance)(sources[n], *this, variance(n));
  }
}

void for_each_tile(std::span<const Nmf> sources, const Workers& workers,
                   const std::function<void(Tile&)>& body) {
  workers.share(sources[0].patterns().blocks(), [&](Tasks& blocks) {
    Tile tile(sources.size());
    while (const auto block = blocks.next()) {
      for (int first = 0; first < sources[0].frames(); first += kTileFrames) {
        tile.evaluate(sources, *block, first);
        body(tile);
      }
    }
  });
}

float update_activations(std::span<Nmf> sources, Observation& observation, Band band,
                         const Workers& workers) {
  const int count = static_cast<int>(sources.size());
  const int frames = sources[0].frames();
  std::vector<Floats> patterns;
  for (const Nmf& nmf : sources) patterns.push_back(transposed_patterns(nmf, band));
  std::vector<float> gains(divide_up(frames, kTileFrames));
  workers.share(static_cast<int>(gains.size()), [&](Tasks& stretches) {
    Tile tile(count);
    std::vector<Sums> sums(count);
    while (const auto stretch = stretches.next()) {
      for (int n = 0; n < count; ++n) sums[n].reset(kTileFrames * sources[n].stride());
      for (int block = band.first; block < band.end; ++block) {
        tile.evaluate(sources, block, *stretch * kTileFrames);
        observation.differentiate(tile, false);
        for (int n = 0; n < count; ++n) {
          const int stride = sources[n].stride();
          const float* rows = &patterns[n][std::size_t{1} * tile.bin * stride];
          HWY_DYNAMIC_DISPATCH(sum_over_bins)
          (rows, stride, tile, tile.rise(n), sums[n].rise.data());
          HWY_DYNAMIC_DISPATCH(sum_over_bins)
          (rows, stride, tile, tile.fall(n), sums[n].fall.data());
        }
      }
      for (int n = 0; n < count; ++n) {
        gains[*stretch] += sums[n].step(sources[n].activations(tile.first),
                                        tile.frames * sources[n].stride(), false);
      }
    }
  });
  const float points = static_cast<float>(frames) * (band.end - band.first) * kBlockBins * count;
  return std::accumulate(gains.begin(), gains.end(), 0.F) / points;
}

void update_patterns(std::span<Nmf> sources, Observation& observation, Band band,
                     const Workers& workers) {
  const int count = static_cast<int>(sources.size());
  workers.share(band.end - band.first, [&](Tasks& blocks) {
    Tile tile(count);
    std::vector<Sums> sums(count);
    while (const auto block = blocks.next()) {
      for (int n = 0; n < count; ++n) sums[n].reset(sources[n].stride() * kBlockBins);
      for (int first = 0; first < sources[0].frames(); first += kTileFrames) {
        tile.evaluate(sources, band.first + *block, first);
        observation.differentiate(tile, true);
        for (int n = 0; n < count; ++n) {
          const Nmf& nmf = sources[n];
          if (nmf.patterns_fixed) continue;
          HWY_DYNAMIC_DISPATCH(sum_over_frames)(nmf, tile, tile.rise(n), sums[n].rise.data());
          HWY_DYNAMIC_DISPATCH(sum_over_frames)(nmf, tile, tile.fall(n), sums[n].fall.data());
        }
      }
      for (int n = 0; n < count; ++n) {
        if (sources[n].patterns_fixed) continue;
        sums[n].step(sources[n].patterns().at(tile.bin), sources[n].components() * kBlockBins,
                     observation.scales_variances());
      }
    }
  });
  observation.adapt(band, workers);
}

void fit(std::span<Nmf> sources, Observation& observation, Band band, Stopping stopping,
         const Workers& workers) {
  for (int iteration = 0; iteration < stopping.iterations; ++iteration) {
    const float gain = update_activations(sources, observation, band, workers);
    update_patterns(sources, observation, band, workers);
    if (gain < stopping.least_gain) break;
  }
}

void extend_upwards(std::span<Nmf> sources, Observation& observation, Band band,
                    const Workers& workers) {
  constexpr int kPasses = 3;
  const Band upper{band.end, sources[0].patterns().blocks()};
  if (upper.first == upper.end) return;
  for (int pass = 0; pass < kPasses; ++pass) update_patterns(sources, observation, upper, workers);
}

Band band_below(double hertz, int rate, int frame_size) {
  const double bins = std::min(hertz / rate, 0.5) * frame_size + 1;
  return {0, divide_up(static_cast<int>(bins), kBlockBins)};
}

}  // namespace bsssep
#endif
