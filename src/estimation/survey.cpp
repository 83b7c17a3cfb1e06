// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/survey.h"

#include "alignment/alignment.h"
#include "ica/images.h"

namespace bsssep {
namespace {

IcaOptions survey_options(int sources, int microphones, const Method& method) {
  constexpr int kMostAuxiliaryPasses = 30;
  constexpr int kMostGradientPasses = 400;
  const bool auxiliary = method.ica == IcaRule::kAuxiliary;
  IcaOptions options{
      .sources = sources, .components = sources, .rule = method.ica, .passes = method.iterations};
  if (auxiliary) options.components = components_for(sources, microphones);
  if (method.iterations == 0) {
    options.passes = auxiliary ? kMostAuxiliaryPasses : kMostGradientPasses;
    options.tolerance = auxiliary ? 1e-3F : 1e-12F;
  }
  return options;
}

BinOrders cluster(const SparseBins& bins, const Demixing& demixing, const RealBins& powers,
                  const Workers& workers) {
  return align_clustered(
      PowerRatios(powers, workers, demixing.steering, image_powers(bins.brief, demixing, workers)),
      bins.bin_hz);
}

}  // namespace

SparseBins SparseBins::below(double hz) const {
  const int count =
      std::min(mixture.bins(), round_up(static_cast<int>(hz / bin_hz) + 1, kBlockBins));
  return {bin_hz, select_bins(mixture, 1, count)};
}

Survey make_survey(const SparseBins& bins, int sources, const Method& method,
                   const Workers& workers) {
  Demixing demixing =
      separate_bins(bins.mixture, survey_options(sources, bins.mixture.columns(), method), workers);
  RealBins powers = image_powers(bins.mixture, demixing, workers);
  if (sources > 1 && method.alignment != Alignment::kNone) {
    const BinOrders orders = method.alignment == Alignment::kAdjacent
                                 ? align_adjacent(PowerRatios(powers, workers))
                                 : cluster(bins, demixing, powers, workers);
    reorder_rows(orders, demixing.unmixing);
    reorder_rows(orders, demixing.steering);
    reorder_columns(orders, powers);
  }
  return {std::move(demixing), BandPowers(powers, bins.bin_hz)};
}

}  // namespace bsssep
