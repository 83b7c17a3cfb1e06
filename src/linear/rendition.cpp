// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/rendition.h"

#include <algorithm>

#include "complete_settings.h"
#include "core/eigen_maps.h"
#include "core/resampling.h"
#include "scaling/minimal_distortion.h"
#include "tracking/azimuth.h"

namespace bsssep {
namespace {

// What each channel that is not silent should carry.
struct Plan {
  void add(int channel, const ImageRequest& request, float gain) {
    channels.push_back(channel);
    requests.push_back(request);
    passages.push_back({request.microphone, gain});
  }

  std::vector<int> channels;
  std::vector<ImageRequest> requests;
  std::vector<Passage> passages;
};

int heard_at(const Settings& settings, int best_microphone) {
  return settings.reference < 0 ? best_microphone : microphone_of(settings, settings.reference);
}

// Outputs that carry the microphones until somebody is heard.
int waiting_outputs(const Settings& settings) { return std::max(settings.sources, 1); }

Plan plan_mono(const Estimate& estimate, const Settings& settings) {
  constexpr int kNoSource = ImageRequest::kNoSource;
  const int count = static_cast<int>(estimate.talkers.size());
  Plan plan;
  if (count == 0) {
    for (int output = 0; output < waiting_outputs(settings); ++output) {
      const int microphone = settings.sources > 1 ? output : estimate.loudest_microphone;
      plan.add(output, {kNoSource, heard_at(settings, microphone), 1}, 1);
    }
    return plan;
  }
  for (int k = 0; k < count; ++k) {
    const Talker& talker = estimate.talkers[k];
    const int microphone = heard_at(settings, talker.microphone);
    const bool alone = count == 1 || (talker.alone && microphone == talker.microphone);
    // What no source accounts for is in part their late echo, and in part noise.
    plan.add(talker.output,
             {alone ? ImageRequest::kAllSources : k, microphone, alone ? 1 : 0.5F / count}, 1);
  }
  // Someone who is expected is heard from their first word, on the output that they will get.
  for (int output = 0; output < settings.sources; ++output) {
    if (std::ranges::count(plan.channels, output) > 0) continue;
    plan.add(output, {kNoSource, heard_at(settings, output), 1}, 0);
    break;
  }
  return plan;
}

// The sources share the residual, so that their images sum to the input.
Plan plan_images(const Estimate& estimate, const Settings& settings) {
  const int microphones = image_count(settings);
  const bool waiting = estimate.talkers.empty();
  const int count = waiting ? waiting_outputs(settings) : static_cast<int>(estimate.talkers.size());
  const float share = 1.F / count;
  Plan plan;
  for (int k = 0; k < count; ++k) {
    const int output = waiting ? k : estimate.talkers[k].output;
    for (int m = 0; m < microphones; ++m) plan.add(output * microphones + m, {k, m, share}, share);
  }
  return plan;
}

// Samples by which drift may bring taps forward before the next estimate.
int room_for_drift(const Estimate& estimate, int rate) {
  constexpr double kLongestSeconds = 24;
  constexpr int kInterpolation = 4;
  if (estimate.drift.size() == 0) return 0;
  const double spread = estimate.drift.maxCoeff() - estimate.drift.minCoeff();
  return static_cast<int>(spread * kLongestSeconds * rate) + kInterpolation;
}

int lookahead_for(const Estimate& estimate, const Plan& plan, int rate,
                  const Partitioning& partitioning) {
  constexpr int kMostFitted = 256;  // filters; images on a large array would take too long
  // With a microphone to spare, a causal filter can undo the room. Taps far ahead would be mere
  // error.
  const Demixing& demixing = estimate.demixing;
  const int frame_size = 2 * (demixing.bins() - 1);
  const bool spare = demixing.microphones() > demixing.sources() &&
                     std::ssize(plan.requests) * demixing.microphones() <= kMostFitted;
  const int allowed =
      std::max(partitioning.lookahead - room_for_drift(estimate, rate), partitioning.lookahead / 2);
  return std::min(allowed, spare ? frame_size / 8 : frame_size);
}

FirBank pass_through(const Plan& plan, int microphones) {
  FirBank bank(static_cast<int>(plan.passages.size()), microphones, 0, 1);
  for (int row = 0; row < bank.outputs(); ++row) {
    bank.filter(row, plan.passages[row].microphone)[0] = plan.passages[row].gain;
  }
  return bank;
}

// Fitted images sum to the input only nearly. The last source takes up the difference.
void complete_sum(FirBank& bank) {
  const int last = bank.outputs() - bank.microphones;
  for (int image = 0; image < bank.microphones; ++image) {
    for (int m = 0; m < bank.microphones; ++m) {
      auto taps = as_array(bank.filter(last + image, m));
      taps.setZero();
      taps[bank.lookahead] = m == image ? 1 : 0;
      for (int row = image; row < last; row += bank.microphones)
        taps -= as_array(bank.filter(row, m));
    }
  }
}

// The error that SoloMixer should assume: the fit's, and an allowance for the estimate's own.
float solo_error(float fit_error) {
  constexpr float kOfEstimate = 0.004F;
  constexpr float kMost = 0.3F;
  return std::min(fit_error + kOfEstimate, kMost);
}

Reports make_reports(const Estimate& estimate, const Settings& settings, const Plan& plan) {
  Reports reports(output_count(settings), {.spare = settings.sources == 0, .azimuth = {}});
  for (const int channel : plan.channels) reports[channel / image_count(settings)].spare = false;
  for (const Talker& talker : estimate.talkers) {
    SourceReport& report = reports[talker.output];
    report.found = true;
    report.channel = settings.microphones[heard_at(settings, talker.microphone)];
    std::ranges::copy(talker.delays, report.delays.begin());
    if (!settings.positions.empty())
      report.azimuth = find_azimuth(settings.positions, report.delays);
  }
  return reports;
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
                           const Partitioning& partitioning, const Workers& workers)
    : position_(estimate.position),
      valid_until_(estimate.valid_until),
      lifetime_(round_up(settings.rate / kRenewalsPerSecond, partitioning.longest_block())) {
  const bool images = settings.output == Output::kImage;
  Plan plan = images ? plan_images(estimate, settings) : plan_mono(estimate, settings);
  const bool separates =
      !estimate.talkers.empty() && plan.channels.size() > std::size_t(image_count(settings));
  const Taper taper = refines_bins(settings) && !estimate.dry ? Taper::kEnds : Taper::kWhole;
  bank_ = separates
              ? design_filters(
                    image_responses(estimate.demixing, plan.requests), estimate.demixing.covariance,
                    lookahead_for(estimate, plan, settings.rate, partitioning), workers, taper)
              : pass_through(plan, static_cast<int>(settings.microphones.size()));
  if (separates) drift_ = estimate.drift;
  if (separates && images) complete_sum(bank_);
  if (!images && estimate.talkers.size() > 1 && settings.refinement == Refinement::kAuto &&
      refines_bins(settings)) {
    for (std::size_t k = 0; k < estimate.talkers.size(); ++k)
      plan.passages[k].error = solo_error(bank_.errors[k]);
  }
  without_filters_ = {{{}, plan.channels},
                      plan.passages,
                      std::make_shared<Reports>(make_reports(estimate, settings, plan))};
}

std::unique_ptr<Rendition> FilterDesign::rendition(std::int64_t position,
                                                   const Partitioning& partitioning,
                                                   const Workers& workers) const {
  auto rendition = std::make_unique<Rendition>(without_filters_);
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
