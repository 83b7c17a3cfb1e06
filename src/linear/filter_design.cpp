// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/filter_design.h"

#include <algorithm>

#include "complete_settings.h"
#include "core/eigen_maps.h"
#include "core/resampling.h"

namespace bsssep {
namespace {

// Samples by which drift may bring taps forward before the next estimate.
int room_for_drift(const Estimate& estimate, int rate) {
  constexpr double kLongestSeconds = 24;
  constexpr int kInterpolation = 4;
  if (estimate.drift.size() == 0) return 0;
  const double spread = estimate.drift.maxCoeff() - estimate.drift.minCoeff();
  return static_cast<int>(spread * kLongestSeconds * rate) + kInterpolation;
}

FirOptions choose_options(const Estimate& estimate, int outputs, const Settings& settings,
                          const Partitioning& partitioning) {
  constexpr int kAmpleSteps = 10;
  constexpr int kMostFilterSteps = 2048;  // Images on a large array leave more to later estimates.
  const Demixing& demixing = estimate.demixing;
  const int useful = useful_lags(demixing.frame_size());
  const int steps =
      std::clamp(kMostFilterSteps / (outputs * demixing.microphones()), 2, kAmpleSteps);
  // With a microphone to spare, a short causal filter can undo the room, and taps far out would be
  // mere error. It takes a fit to find it.
  const bool spare = demixing.microphones() > demixing.sources();
  const int tail = spare ? useful / 2 : useful;
  const int wanted = spare && steps == kAmpleSteps ? useful / 4 : tail;
  const int allowed = std::max(partitioning.lookahead - room_for_drift(estimate, settings.rate),
                               partitioning.lookahead / 2);
  const int lookahead = std::min(wanted, allowed);
  return {.outputs = outputs,
          .lookahead = lookahead,
          .tail = tail,
          .taper = refines_bins(settings) && !estimate.dry ? Taper::kEnds : Taper::kWhole,
          // With ample look-ahead, fading the ends out does as well.
          .steps = lookahead < useful / 2 ? steps : 0};
}

FirBank pass_through(const OutputPlan& plan, int microphones) {
  FirBank bank(static_cast<int>(plan.passages.size()), microphones, 0, 1);
  for (int row = 0; row < bank.outputs(); ++row) {
    bank.filter(row, plan.passages[row].microphone)[0] = plan.passages[row].gain;
  }
  return bank;
}

// Adds the images of one more source: the input less all the others.
FirBank complete_sum(const FirBank& others) {
  const int last = others.outputs();
  FirBank bank(last + others.microphones, others.microphones, others.lookahead,
               static_cast<int>(others.taps.samples()));
  copy(others.taps.view(), bank.taps.span());
  for (int row = 0; row < last; ++row) {
    const int image = row % bank.microphones;
    bank.filter(last + image, image)[bank.lookahead] += row == image ? 1 : 0;
    for (int m = 0; m < bank.microphones; ++m)
      as_array(bank.filter(last + image, m)) -= as_array(others.filter(row, m));
  }
  return bank;
}

// The error that SoloMixer should assume: the fit's, and an allowance for the estimate's own.
float solo_error(float fit_error) {
  constexpr float kOfEstimate = 0.004F;
  constexpr float kMost = 0.3F;
  return std::min(fit_error + kOfEstimate, kMost);
}

// The filters as they should be `since` samples after the time for which they were designed. Each
// output stays on the clock of the microphone at which it is heard.
FirBank follow_drift(const FirBank& bank, const std::vector<Passage>& passages,
                     const Eigen::ArrayXd& drift, double since, int lookahead,
                     const Workers& workers) {
  const int added = lookahead - bank.lookahead;
  FirBank shifted(bank.outputs(), bank.microphones, lookahead,
                  static_cast<int>(bank.taps.samples()) + added);
  workers.for_each(bank.outputs(), [&](int row) {
    for (int m = 0; m < bank.microphones; ++m) {
      // The tap at lag t takes input that has drifted for `since` - t.
      const double gap = drift[m] - drift[passages[row].microphone];
      resample(bank.filter(row, m), -added - gap * (since + lookahead), 1 + gap,
               shifted.filter(row, m));
    }
  });
  return shifted;
}

}  // namespace

FilterDesign::FilterDesign(const Estimate& estimate, const Settings& settings,
                           const Partitioning& partitioning, const Workers& workers,
                           const FilterDesign* earlier)
    : plan_(plan_outputs(estimate, settings)),
      position_(estimate.position),
      valid_until_(estimate.valid_until),
      lifetime_(round_up(settings.rate / kRenewalsPerSecond, partitioning.longest_block())) {
  if (estimate.talkers.empty() || std::ssize(plan_.channels) == image_count(settings)) {
    bank_ = pass_through(plan_, static_cast<int>(settings.microphones.size()));
    return;
  }
  bank_ = separate(estimate, settings, partitioning, workers, earlier);
  drift_ = estimate.drift;
  if (settings.output == Output::kMono && estimate.talkers.size() > 1 &&
      settings.refinement == Refinement::kAuto && refines_bins(settings)) {
    for (std::size_t k = 0; k < estimate.talkers.size(); ++k)
      plan_.passages[k].error = solo_error(bank_.errors[k]);
  }
}

FirBank FilterDesign::separate(const Estimate& estimate, const Settings& settings,
                               const Partitioning& partitioning, const Workers& workers,
                               const FilterDesign* earlier) const {
  const bool images = settings.output == Output::kImage;
  const int outputs =
      static_cast<int>(plan_.channels.size()) - (images ? image_count(settings) : 0);
  const auto target_of = [&](int output) {
    FirTarget target{image_response(estimate.demixing, plan_.requests[output])};
    if (earlier == nullptr) return target;
    const std::vector<int>& channels = earlier->plan_.channels;
    const auto place = std::ranges::find(channels, plan_.channels[output]);
    if (place != channels.end()) target.earlier = &earlier->bank_;
    target.earlier_output = static_cast<int>(place - channels.begin());
    return target;
  };
  FirBank bank = design_filters(target_of, estimate.demixing.covariance,
                                choose_options(estimate, outputs, settings, partitioning), workers);
  return images ? complete_sum(bank) : std::move(bank);
}

std::unique_ptr<Rendition> FilterDesign::rendition(std::int64_t position,
                                                   const Partitioning& partitioning,
                                                   const Workers& workers) const {
  auto rendition = std::make_unique<Rendition>();
  rendition->filters.channels = plan_.channels;
  rendition->passages = plan_.passages;
  rendition->reports = plan_.reports;
  if (drift_.size() == 0) {
    rendition->filters.spectra = partition_filters(bank_, partitioning, workers);
    return rendition;
  }
  // It fades in over one longest block, and is then alone until it is stale.
  const std::int64_t middle = position + (partitioning.longest_block() + lifetime_) / 2;
  rendition->filters.spectra = partition_filters(
      follow_drift(bank_, rendition->passages, drift_, static_cast<double>(middle - position_),
                   partitioning.lookahead, workers),
      partitioning, workers);
  return rendition;
}

}  // namespace bsssep
