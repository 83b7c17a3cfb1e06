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

// Scales R to a mean trace of one, and halves its range in dB: otherwise the loudest bins would
// take all the steps of the fit. Loading the diagonal only asks for more accuracy where R is weak.
void temper(const ComplexBins& covariance, ComplexBins& weights, ComplexBins& inverse) {
  constexpr float kLoading = 1e-4F;
  constexpr float kQuietest = 1e-2F;
  const int size = covariance.rows();
  const int bins = covariance.blocks() * kBlockBins;
  Real total = all(0);
  for (int bin = 0; bin < bins; bin += kLanes) total += trace(covariance, bin);
  const Real per_mean = all(bins / (sum_of_lanes(total) + kTiny));
  Matrix matrix(size, size);
  Matrix inverted(size, size);
  for (int bin = 0; bin < bins; bin += kLanes) {
    load(covariance, bin, matrix);
    const Real power = hn::MulAdd(trace(covariance, bin), per_mean, all(kLoading));
    const Real flatten = reciprocal(hn::Sqrt(power));
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) matrix[i][j] = matrix[i][j] * (per_mean * flatten);
      matrix[i][i].re += (power + all(kQuietest)) * all(kLoading) * flatten;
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

float compare(const ComplexBins& weights, const ComplexBins& target, int row,
              const ComplexBins& filter) {
  const int size = weights.rows();
  Matrix matrix(size, size);
  Matrix rows(2, size);  // the target and the error
  Matrix weighed(2, size);
  Real whole = all(kTiny);
  Real error = all(0);
  for (int bin = 0; bin < filter.blocks() * kBlockBins; bin += kLanes) {
    load(weights, bin, matrix);
    for (int m = 0; m < size; ++m) {
      rows[0][m] = load_complex(target.at(bin, row, m));
      rows[1][m] = rows[0][m] - load_complex(filter.at(bin, 0, m));
    }
    multiply(rows, matrix, weighed);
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

float BinWeights::relative_error(const ComplexBins& target, int row,
                                 const ComplexBins& filter) const {
  return HWY_DYNAMIC_DISPATCH(compare)(weights_, target, row, filter);
}

void BinWeights::unweigh(ComplexBins& filter) const {
  HWY_DYNAMIC_DISPATCH(multiply_bins)(inverse_, filter);
}

}  // namespace bsssep
#endif
