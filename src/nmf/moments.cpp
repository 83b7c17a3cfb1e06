// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/moments.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nmf/moments.cpp"
#include <hwy/foreach_target.h>

#include "nmf/packed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// Sets each row of one block to the mean of what moment(x, entries) gives for its frames.
template <class Moment>
HWY_INLINE void pool(const Spectrogram& spectrogram, int block, int channels, int columns,
                     Moments& moments, Moment moment) {
  for (int bin = block * kBlockBins; bin < (block + 1) * kBlockBins; bin += kLanes) {
    const float* from = spectrogram.at(bin);
    float* to = moments.values.at(bin);
    for (int t = 0; t < spectrogram.rows(); t += moments.pooled, to += columns * kBlockBins) {
      const int frames = std::min(moments.pooled, spectrogram.rows() - t);
      const Real weight = all(1.F / frames);
      for (int frame = 0; frame < frames; ++frame) {
        Complex x[kMaxSpatialChannels];
        Real entries[kMostEntries];
        for (int i = 0; i < channels; ++i, from += ComplexBins::kStep) x[i] = load_complex(from);
        moment(x, entries);
        for (int e = 0; e < columns; ++e) {
          float* sum = to + e * kBlockBins;
          store(hn::MulAdd(entries[e], weight, frame > 0 ? load(sum) : all(0)), sum);
        }
      }
    }
  }
}

void pool_powers(const Spectrogram& spectrogram, int block, Moments& moments) {
  const int size = moments.channels;
  pool(spectrogram, block, size, size, moments, [=](const Complex* x, Real* powers) HWY_ATTR {
    for (int i = 0; i < size; ++i) powers[i] = norm(x[i]);
  });
}

void pool_covariances(const Spectrogram& spectrogram, int block, Moments& moments) {
  with_algebra(moments.channels, [&](auto algebra) HWY_ATTR {
    pool(spectrogram, block, algebra.size(), algebra.size() * algebra.size(), moments,
         [&](const Complex* x, Real* packed)
             HWY_ATTR { outer_product(x, algebra.size(), moments.diffuse, packed); });
  });
}

void average_rows(const RealBins& values, int block, RealBins& means) {
  const int step = values.columns() * kBlockBins;
  const float* from = values.at(block * kBlockBins);
  for (int i = 0; i < step; i += kLanes) {
    Real sum = all(0);
    for (int t = 0; t < values.rows(); ++t) sum += load(from + t * step + i);
    store(sum / all(values.rows()), means.at(block * kBlockBins) + i);
  }
}

// Scales one block, and adds the floor to every `diagonal_step`th column.
void scale_and_floor(const Moments& moments, int block, int diagonal_step, RealBins& values) {
  const int step = values.columns() * kBlockBins;
  for (int i = 0; i < step; i += kLanes) {
    const bool diagonal = i / kBlockBins % diagonal_step == 0;
    const Real floor =
        diagonal ? load(moments.floors.at(block * kBlockBins + i % kBlockBins)) : all(0);
    float* value = values.at(block * kBlockBins) + i;
    for (int t = 0; t < values.rows(); ++t, value += step) {
      store(hn::MulAdd(load(value), all(moments.scale), floor), value);
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(pool_powers);
HWY_EXPORT(pool_covariances);
HWY_EXPORT(average_rows);
HWY_EXPORT(scale_and_floor);

namespace {

// Completes moments that have their values. Every `diagonal_step`th column is a channel's power.
void normalise(Moments& moments, int diagonal_step, Floor floor, const Workers& workers) {
  constexpr double kSilence = 1e-24;
  constexpr double kOverflow = 1e30;
  const RealBins& values = moments.values;
  const int padded_bins = values.blocks() * kBlockBins;
  moments.means = RealBins(values.bins(), 1, values.columns());
  moments.floors = RealBins(values.bins(), 1, 1);
  workers.for_each(values.blocks(), [&](int block) {
    HWY_DYNAMIC_DISPATCH(average_rows)(values, block, moments.means);
  });
  double mean = 0;
  for (int bin = 0; bin < padded_bins; ++bin) {
    float power = 0;
    for (int i = 0; i < moments.channels; ++i)
      power += *moments.means.at(bin, 0, i * diagonal_step);
    *moments.floors.at(bin) = power / moments.channels;
    mean += static_cast<double>(power) / moments.channels / values.bins();
  }
  if (!(mean > kSilence && mean < kOverflow)) return;
  moments.scale = static_cast<float>(1 / mean);
  for (int bin = 0; bin < padded_bins; ++bin) {
    float& level = *moments.floors.at(bin);
    level = floor.of_all + floor.of_bin * level * moments.scale;
  }
  workers.for_each(values.blocks(), [&](int block) {
    HWY_DYNAMIC_DISPATCH(scale_and_floor)(moments, block, diagonal_step, moments.values);
    HWY_DYNAMIC_DISPATCH(scale_and_floor)(moments, block, diagonal_step, moments.means);
  });
}

Moments sized_for(const Spectrogram& spectrogram, int pooled, int columns) {
  Moments moments;
  moments.values = RealBins(spectrogram.bins(), divide_up(spectrogram.rows(), pooled), columns);
  moments.pooled = pooled;
  moments.channels = spectrogram.columns();
  return moments;
}

}  // namespace

Moments powers_of(const Spectrogram& spectrogram, int pooled, Floor floor, const Workers& workers) {
  Moments moments = sized_for(spectrogram, pooled, spectrogram.columns());
  workers.for_each(spectrogram.blocks(), [&](int block) {
    HWY_DYNAMIC_DISPATCH(pool_powers)(spectrogram, block, moments);
  });
  normalise(moments, 1, floor, workers);
  return moments;
}

Moments covariances_of(const Spectrogram& spectrogram, int pooled, Floor floor,
                       const Workers& workers) {
  Moments moments = sized_for(spectrogram, pooled, spectrogram.columns() * spectrogram.columns());
  moments.diffuse = floor.diffuse;
  workers.for_each(spectrogram.blocks(), [&](int block) {
    HWY_DYNAMIC_DISPATCH(pool_covariances)(spectrogram, block, moments);
  });
  normalise(moments, moments.channels + 1, floor, workers);
  return moments;
}

Moments as_moments(RealBins powers, Floor floor, const Workers& workers) {
  Moments moments;
  moments.channels = powers.columns();
  moments.values = std::move(powers);
  normalise(moments, 1, floor, workers);
  return moments;
}

ComplexBins steering_of(const RealBins& spatial) {
  const int size = static_cast<int>(std::lround(std::sqrt(spatial.columns())));
  ComplexBins steering(spatial.bins(), spatial.rows(), size);
  steering.set_zero();
  for (int bin = 0; bin < spatial.bins(); ++bin) {
    for (int n = 0; n < spatial.rows(); ++n) {
      const auto packed = [&](int i, int j) { return *spatial.at(bin, n, i * size + j); };
      int j = 0;
      for (int i = 1; i < size; ++i) j = packed(i, i) > packed(j, j) ? i : j;
      for (int i = 0; i < size; ++i) {
        const auto [low, high] = std::minmax(i, j);
        const float sign = i == j ? 0 : i > j ? 1 : -1;
        steering.set(bin, n, i, {packed(high, low), sign * packed(low, high)});
      }
    }
  }
  return steering;
}

}  // namespace bsssep
#endif
