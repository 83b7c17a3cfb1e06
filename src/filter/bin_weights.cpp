// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filter/bin_weights.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filter/bin_weights.cpp"
#include <hwy/foreach_target.h>

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

HWY_INLINE Real trace(const Covariance& covariance, int bin) {
  const ComplexBins& components = covariance.components;
  Real sum = load(covariance.noise.at(bin)) * all(components.columns());
  const float* entry = components.at(bin);
  for (int i = 0; i < components.rows() * components.columns(); ++i)
    sum += norm(load_complex(entry + i * ComplexBins::kStep));
  return sum;
}

// Scales R to a mean trace of one, and halves its range in dB: otherwise the loudest bins would
// take all the steps of the fit. More noise only asks for more accuracy where R is weak.
void temper(const Covariance& covariance, Covariance& weights, Covariance& inverse) {
  constexpr float kLoading = 1e-4F;
  // What lies outside the components is not white, and its strongest directions matter most.
  constexpr float kOfNoise = 6;
  constexpr float kQuietest = 1e-2F;
  const int count = covariance.components.rows();
  const int size = covariance.components.columns();
  const int bins = covariance.components.blocks() * kBlockBins;
  Real total = all(0);
  for (int bin = 0; bin < bins; bin += kLanes) total += trace(covariance, bin);
  const Real per_mean = all(bins / (sum_of_lanes(total) + kTiny));
  Matrix rows(count, size);
  Matrix gram(count, count);
  for (int bin = 0; bin < bins; bin += kLanes) {
    const Real power = hn::MulAdd(trace(covariance, bin), per_mean, all(kLoading));
    const Real flatten = reciprocal(hn::Sqrt(power));
    const Real noise = (load(covariance.noise.at(bin)) * per_mean * all(kOfNoise) +
                        (power + all(kQuietest)) * all(kLoading)) *
                       flatten;
    load(covariance.components, bin, rows);
    scale(hn::Sqrt(per_mean * flatten), rows);
    store(rows, bin, weights.components);
    store(noise, weights.noise.at(bin));

    // Woodbury's identity: the inverse is I / noise less the sum over as many other components.
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j <= i; ++j) gram[i][j] = dot_conj(rows[i], rows[j], size);
      gram[i][i].re += noise;
    }
    cholesky(gram);
    for (int i = 0; i < count; ++i) {
      for (int m = 0; m < size; ++m) {
        Complex earlier = complex_zero();
        for (int j = 0; j < i; ++j) earlier = mul_add(gram[i][j], rows[j][m], earlier);
        rows[i][m] = (rows[i][m] - earlier) * gram[i][i].re;
      }
    }
    scale(reciprocal(hn::Sqrt(noise)), rows);
    store(rows, bin, inverse.components);
    store(reciprocal(noise), inverse.noise.at(bin));
  }
}

// product = row (noise I + sign sum c c^H), for the bins from `bin` on.
HWY_INLINE void multiply_lanes(const Covariance& matrix, float sign, int bin, const Complex* row,
                               Complex* product) {
  const int size = matrix.components.columns();
  const Real noise = load(matrix.noise.at(bin));
  for (int m = 0; m < size; ++m) product[m] = row[m] * noise;
  const float* component = matrix.components.at(bin);
  for (int i = 0; i < matrix.components.rows(); ++i, component += size * ComplexBins::kStep) {
    Complex along = complex_zero();
    for (int m = 0; m < size; ++m)
      along = mul_add(row[m], load_complex(component + m * ComplexBins::kStep), along);
    along = along * all(sign);
    for (int m = 0; m < size; ++m)
      product[m] =
          mul_conj_add(along, load_complex(component + m * ComplexBins::kStep), product[m]);
  }
}

void multiply_bins(const Covariance& matrix, float sign, ComplexBins& filter) {
  Matrix row(1, filter.columns());
  Matrix product = row;
  for (int bin = 0; bin < filter.blocks() * kBlockBins; bin += kLanes) {
    load(filter, bin, row);
    multiply_lanes(matrix, sign, bin, row[0], product[0]);
    store(product, bin, filter);
  }
}

void subtract_from(const ComplexBins& target, ComplexBins& filter) {
  for (int bin = 0; bin < filter.blocks() * kBlockBins; bin += kLanes) {
    for (int m = 0; m < filter.columns(); ++m) {
      float* entry = filter.at(bin, 0, m);
      store(load_complex(target.at(bin, 0, m)) - load_complex(entry), entry);
    }
  }
}

float compare(const Covariance& weights, const ComplexBins& target, const ComplexBins& filter) {
  const int size = filter.columns();
  Matrix rows(2, size);  // the target and the error
  Matrix weighed(2, size);
  Real whole = all(kTiny);
  Real error = all(0);
  for (int bin = 0; bin < filter.blocks() * kBlockBins; bin += kLanes) {
    for (int m = 0; m < size; ++m) {
      rows[0][m] = load_complex(target.at(bin, 0, m));
      rows[1][m] = rows[0][m] - load_complex(filter.at(bin, 0, m));
    }
    for (int i = 0; i < 2; ++i) multiply_lanes(weights, 1, bin, rows[i], weighed[i]);
    whole += dot_conj(weighed[0], rows[0], size).re;
    error += dot_conj(weighed[1], rows[1], size).re;
  }
  return sum_of_lanes(error) / sum_of_lanes(whole);
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(temper);
HWY_EXPORT(multiply_bins);
HWY_EXPORT(subtract_from);
HWY_EXPORT(compare);

BinWeights::BinWeights(const Covariance& covariance) : weights_(covariance), inverse_(covariance) {
  HWY_DYNAMIC_DISPATCH(temper)(covariance, weights_, inverse_);
}

void BinWeights::weigh(ComplexBins& filter) const {
  HWY_DYNAMIC_DISPATCH(multiply_bins)(weights_, 1, filter);
}

void BinWeights::weigh_error(const ComplexBins& target, ComplexBins& filter) const {
  HWY_DYNAMIC_DISPATCH(subtract_from)(target, filter);
  weigh(filter);
}

float BinWeights::relative_error(const ComplexBins& target, const ComplexBins& filter) const {
  return HWY_DYNAMIC_DISPATCH(compare)(weights_, target, filter);
}

void BinWeights::unweigh(ComplexBins& filter) const {
  HWY_DYNAMIC_DISPATCH(multiply_bins)(inverse_, -1, filter);
}

}  // namespace bsssep
#endif
