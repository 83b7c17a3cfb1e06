// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/output_plan.h"

#include <algorithm>

#include "complete_settings.h"
#include "tracking/azimuth.h"

namespace bsssep {
namespace {

int heard_at(const Settings& settings, int best_microphone) {
  return settings.reference < 0 ? best_microphone : microphone_of(settings, settings.reference);
}

// Outputs that carry the microphones until somebody is heard.
int waiting_outputs(const Settings& settings) { return std::max(settings.sources, 1); }

OutputPlan plan_mono(const Estimate& estimate, const Settings& settings) {
  constexpr int kNoSource = ImageRequest::kNoSource;
  const int count = static_cast<int>(estimate.talkers.size());
  OutputPlan plan;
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
OutputPlan plan_images(const Estimate& estimate, const Settings& settings) {
  const int microphones = image_count(settings);
  const bool waiting = estimate.talkers.empty();
  const int count = waiting ? waiting_outputs(settings) : static_cast<int>(estimate.talkers.size());
  const float share = 1.F / count;
  OutputPlan plan;
  for (int k = 0; k < count; ++k) {
    const int output = waiting ? k : estimate.talkers[k].output;
    for (int m = 0; m < microphones; ++m) plan.add(output * microphones + m, {k, m, share}, share);
  }
  return plan;
}

Reports make_reports(const Estimate& estimate, const Settings& settings, const OutputPlan& plan) {
  Reports reports(output_count(settings),
                  {.spare = settings.sources == 0, .azimuth = {}, .cleanup = estimate.cleanup});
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

}  // namespace

OutputPlan plan_outputs(const Estimate& estimate, const Settings& settings) {
  OutputPlan plan = settings.output == Output::kImage ? plan_images(estimate, settings)
                                                      : plan_mono(estimate, settings);
  plan.reports = std::make_shared<Reports>(make_reports(estimate, settings, plan));
  return plan;
}

}  // namespace bsssep
