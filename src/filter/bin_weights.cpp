// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filter/bin_weights.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filter/bin_weights.cpp"
#include <hwy/foreach_target.h>

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

HWY_INLINE Real trace(const ComplexBins& matrices, int bin) {
  Real sum = all(0);
  for (int m = 0; m < matrices.rows(); ++m) sum += load(matrices.at(bin, m, m));
  return sum;
}

void temper(const ComplexBins& covariance, ComplexBins& weights, ComplexBins& inverse) {
  const int size = covariance.rows();
  const int bins = covariance.blocks() * kBlockBins;
  Real total = all(0);
  for (int bin = 0; bin < bins; bin += kLanes) total += trace(covariance, bin);
  const Real per_mean = all(bins / (sum_of_lanes(total) + kTiny));
  Matrix matrix(size, size);
  Matrix inverted(size, size);
  for (int bin = 0; bin < bins; bin += kLanes) {
    load(covariance, bin, matrix);
    const Real power = hn::MulAdd(trace(covariance, bin), per_mean, all(1e-4F));
    const Real flatten = reciprocal(hn::Sqrt(power));
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) matrix[i][j] = matrix[i][j] * (per_mean * flatten);
      matrix[i][i].re += (power * all(1e-4F) + all(1e-6F)) * flatten;
    }
    store(matrix, bin, weights);
    cholesky(matrix);
    set_identity(inverted);
    for (int i = 0; i < size; ++i) solve_row(matrix, inverted[i]);
    store(inverted, bin, inverse);
  }
}

void multiply_bins(const ComplexBins& matrices, ComplexBins& filter) {
  const int size = matrices.rows();
  Matrix row(1, size);
  for (int bin = 0; bin < filter.blocks() * kBlockBins; bin += kLanes) {
    load(filter, bin, row);
    for (int j = 0; j < size; ++j) {
      Complex sum = complex_zero();
      for (int i = 0; i < size; ++i)
        sum = mul_add(row[0][i], load_complex(matrices.at(bin, i, j)), sum);
      store(sum, filter.at(bin, 0, j));
    }
  }
}

void subtract_from(const ComplexBins& target, int row, ComplexBins& filter) {
  for (int bin = 0; bin < filter.blocks() * kBlockBins; bin += kLanes) {
    for (int m = 0; m < filter.columns(); ++m) {
      float* entry = filter.at(bin, 0, m);
      store(load_complex(target.at(bin, row, m)) - load_complex(entry), entry);
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(temper);
HWY_EXPORT(multiply_bins);
HWY_EXPORT(subtract_from);

BinWeights::BinWeights(const ComplexBins& covariance)
    : weights_(covariance.bins(), covariance.rows(), covariance.rows()),
      inverse_(covariance.bins(), covariance.rows(), covariance.rows()) {
  HWY_DYNAMIC_DISPATCH(temper)(covariance, weights_, inverse_);
}

void BinWeights::weigh(ComplexBins& filter) const {
  HWY_DYNAMIC_DISPATCH(multiply_bins)(weights_, filter);
}

void BinWeights::weigh_error(const ComplexBins& target, int row, ComplexBins& filter) const {
  HWY_DYNAMIC_DISPATCH(subtract_from)(target, row, filter);
  weigh(filter);
}

void BinWeights::unweigh(ComplexBins& filter) const {
  HWY_DYNAMIC_DISPATCH(multiply_bins)(inverse_, filter);
}

}  // namespace bsssep
#endif
