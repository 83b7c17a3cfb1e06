// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/survey.h"

#include "alignment/alignment.h"

#include "ica/images.h"

namespace bsssep {
namespace {

// One more than the sources keeps a quiet talker, who may be weaker than a loud one's echo. Any
// more fit chance as much as they cancel.
int components_for(int sources, int microphones) { return std::min(sources + 1, microphones); }

IcaOptions survey_options(int sources, int microphones, const Method& method) {
  constexpr int kMostAuxiliaryPasses = 30;
  constexpr int kMostGradientPasses = 1000;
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

}  // namespace

SparseBins::SparseBins(int step, double bin_hz, Spectrogram mixture)
    : step(step), bin_hz(bin_hz), mixture(std::move(mixture)) {}

SparseBins::SparseBins(const Spectrogram& all, int step, double all_bin_hz)
    : SparseBins(step, step * all_bin_hz, select_bins(all, step / 2, step, all.bins() / step)) {}

SparseBins SparseBins::below(double hz) const {
  const int count =
      std::min(mixture.bins(), round_up(static_cast<int>(hz / bin_hz) + 1, kBlockBins));
  return {step, bin_hz, select_bins(mixture, 0, 1, count)};
}

Survey make_survey(const SparseBins& bins, int sources, const Method& method,
                   const Workers& workers) {
  Demixing demixing =
      separate_bins(bins.mixture, survey_options(sources, bins.mixture.columns(), method), workers);
  RealBins powers = image_powers(bins.mixture, demixing, workers);
  if (sources > 1 && method.alignment != Alignment::kNone) {
    const BinOrders orders =
        method.alignment == Alignment::kAdjacent
            ? align_adjacent(PowerRatios(powers, workers))
            : align_clustered(PowerRatios(powers, workers, demixing.steering), bins.bin_hz);
    reorder_rows(orders, demixing.unmixing);
    reorder_rows(orders, demixing.steering);
    reorder_columns(orders, powers);
  }
  return {std::move(demixing), BandPowers(powers, bins.bin_hz)};
}

Demixing complete_survey(const Survey& survey, const SparseBins& bins, const Spectrogram& mixture,
                         int iterations, const Workers& workers) {
  const int sources = survey.demixing.sources();
  constexpr int kMostPasses = 6;
  const IcaOptions options{.sources = sources,
                           .components = components_for(sources, mixture.columns()),
                           .passes = iterations > 0 ? iterations : kMostPasses,
                           .tolerance = iterations > 0 ? 0 : 5e-3F};
  return refine_bins(mixture, survey.demixing.unmixing, bins.step, options, workers);
}

}  // namespace bsssep
