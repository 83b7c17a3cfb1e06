// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <memory>
#include <vector>

#include "linear/rendition.h"
#include "scaling/minimal_distortion.h"
#include "settings.h"
#include "tracking/estimator.h"

namespace bsssep {

// What each channel of the OutputQueue that is not silent should carry.
struct OutputPlan {
  void add(int channel, const ImageRequest& request, float gain) {
    channels.push_back(channel);
    requests.push_back(request);
    passages.push_back({request.microphone, gain});
  }

  std::vector<int> channels;
  std::vector<ImageRequest> requests;
  std::vector<Passage> passages;
  std::shared_ptr<const Reports> reports;
};

// The talkers come first, in their order. `settings` are complete.
OutputPlan plan_outputs(const Estimate& estimate, const Settings& settings);

}  // namespace bsssep
