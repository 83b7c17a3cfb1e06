// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alignment/power_ratios.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "alignment/power_ratios.cpp"
#include <hwy/foreach_target.h>

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

// Writes each source's share of power at each microphone and the sine of its phase to the next,
// less their mean over the sources, from column `first` of `features` on.
HWY_INLINE void add_bearings(const Matrix& steering, int first, RealMatrix& features) {
  // Against envelopes of unit length. Echo bends bearings the same way over many bins, so more
  // weight would outvote envelopes that are right.
  constexpr float kSquaredLength = 0.1F;
  constexpr float kLevelWeight = 1.5F;
  const int sources = steering.rows();
  const int microphones = steering.columns();
  const int end = first + kBearingSize * microphones;
  for (int k = 0; k < sources; ++k) {
    const Real scale = reciprocal(squared_length(steering[k], microphones) + all(kTiny));
    Real* feature = features[k] + first;
    for (int m = 0; m < microphones; ++m) {
      *feature++ = norm(steering[k][m]) * scale * all(kLevelWeight);
      *feature++ = mul_conj(steering[k][m], steering[k][(m + 1) % microphones]).im * scale;
    }
  }
  Real energy = all(kTiny);
  for (int i = first; i < end; ++i) {
    Real mean = all(0);
    for (int k = 0; k < sources; ++k) mean += features[k][i];
    for (int k = 0; k < sources; ++k) {
      features[k][i] -= mean * all(1.F / sources);
      energy = hn::MulAdd(features[k][i], features[k][i], energy);
    }
  }
  const Real scale = hn::Sqrt(all(kSquaredLength * sources) / energy);
  for (int k = 0; k < sources; ++k) {
    for (int i = first; i < end; ++i) features[k][i] *= scale;
  }
}

HWY_INLINE void standardise(Real* values, int count) {
  Real mean = all(0);
  for (int t = 0; t < count; ++t) mean += values[t];
  mean *= all(1.F / count);
  Real energy = all(kTiny);
  for (int t = 0; t < count; ++t) {
    values[t] -= mean;
    energy = hn::MulAdd(values[t], values[t], energy);
  }
  const Real scale = reciprocal(hn::Sqrt(energy));
  for (int t = 0; t < count; ++t) values[t] *= scale;
}

// Lanes run across bins here, and across frames once the ratios are stored.
void normalise_ratios(const RealBins& powers, const RealBins& more_powers,
                      const ComplexBins& steering, Tasks& blocks, PowerRatios& ratios) {
  const int frames = powers.rows() + more_powers.rows();
  const int sources = powers.columns();
  RealMatrix shares(sources, ratios.stride());
  Matrix vectors(steering.rows(), steering.columns());
  while (const auto block = blocks.next()) {
    for (int bin = *block * kBlockBins; bin < (*block + 1) * kBlockBins; bin += kLanes) {
      for (int t = 0; t < frames; ++t) {
        const float* power =
            t < powers.rows() ? powers.at(bin, t) : more_powers.at(bin, t - powers.rows());
        Real total = all(kTiny);
        for (int k = 0; k < sources; ++k) total += load(power + k * RealBins::kStep);
        const Real scale = reciprocal(total);
        for (int k = 0; k < sources; ++k) shares[k][t] = load(power + k * RealBins::kStep) * scale;
      }
      for (int k = 0; k < sources; ++k) standardise(shares[k], frames);
      if (steering.bins() > 0) {
        load(steering, bin, vectors);
        add_bearings(vectors, frames, shares);
      }
      const auto* from = reinterpret_cast<const float*>(shares[0]);
      const int count = sources * ratios.stride();
      for (int lane = 0; lane < std::min(kLanes, ratios.bins() - bin); ++lane) {
        float* to = ratios[bin + lane];
        for (int i = 0; i < count; ++i) to[i] = from[i * kLanes + lane];
      }
    }
  }
}

void correlate(const float* rows, const float* columns, int sources, int stride, Scores& scores) {
  for (int i = 0; i < sources; ++i) {
    for (int j = 0; j < sources; j += 2) {
      const int next = std::min(j + 1, sources - 1);
      Real first = all(0);
      Real second = all(0);
      for (int t = 0; t < stride; t += kLanes) {
        const Real row = load(rows + i * stride + t);
        first = hn::MulAdd(row, load(columns + j * stride + t), first);
        second = hn::MulAdd(row, load(columns + next * stride + t), second);
      }
      scores[i][j] = sum_of_lanes(first);
      scores[i][next] = sum_of_lanes(second);
    }
  }
}

void add_rows(const float* rows, const Permutation& order, int sources, int stride, float gain,
              float decay, float* sum) {
  for (int k = 0; k < sources; ++k, sum += stride) {
    const float* row = rows + order[k] * stride;
    for (int t = 0; t < stride; t += kLanes) {
      store(hn::MulAdd(load(row + t), all(gain), load(sum + t) * all(decay)), sum + t);
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(normalise_ratios);
HWY_EXPORT(correlate);
HWY_EXPORT(add_rows);

PowerRatios::PowerRatios(const RealBins& powers, const Workers& workers,
                         const ComplexBins& steering, const RealBins& more_powers)
    : bins_(powers.bins()),
      sources_(powers.columns()),
      stride_(round_up(powers.rows() + more_powers.rows() + kBearingSize * steering.columns(),
                       kBlockBins)),
      ratios_(std::size_t{1} * bins_ * sources_ * stride_) {
  workers.share(powers.blocks(), [&](Tasks& blocks) {
    HWY_DYNAMIC_DISPATCH(normalise_ratios)(powers, more_powers, steering, blocks, *this);
  });
}

Scores PowerRatios::covariance(const float* reference, int bin) const {
  Scores scores;
  HWY_DYNAMIC_DISPATCH(correlate)(reference, (*this)[bin], sources_, stride_, scores);
  return scores;
}

void PowerRatios::accumulate(int bin, const Permutation& order, float gain, float decay,
                             float* sum) const {
  HWY_DYNAMIC_DISPATCH(add_rows)((*this)[bin], order, sources_, stride_, gain, decay, sum);
}

}  // namespace bsssep
#endif
