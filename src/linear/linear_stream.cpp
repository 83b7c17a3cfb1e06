// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/linear_stream.h"

#include <algorithm>

#include "complete_settings.h"

namespace bsssep {

LinearStream::LinearStream(const Settings& settings, const Workers& workers)
    : settings_(settings),
      workers_(workers),
      partitioning_(settings.rate, settings.latency, frame_size_limit(settings)) {
  renderer_.emplace(settings_, partitioning_, 0, rendition_of({}));
  if (settings.realtime) {
    background_ = std::make_unique<BackgroundEstimator>(settings_, partitioning_, 0);
  } else {
    estimator_.emplace(settings_, 0, workers_);
  }
}

std::unique_ptr<Rendition> LinearStream::rendition_of(const Estimate& estimate) const {
  // Passing the microphones through is quick, and must not be cancelled.
  const Workers alone(1);
  return make_rendition(estimate, settings_, partitioning_,
                        estimate.talkers.empty() ? alone : workers_);
}

void LinearStream::push(AudioView input, OutputQueue& output) {
  if (background_) {
    renderer_->push(input);
    background_->exchange(input, *renderer_);
    renderer_->render(renderer_->received() - settings_.latency, output);
    return;
  }
  for (std::int64_t done = 0; done < input.samples;) {
    const std::int64_t heard =
        estimator_->hear(input.slice(done, input.samples - done), renderer_->received());
    renderer_->push(input.slice(done, heard));
    done += heard;
    if (estimator_->due()) {
      // What was due out before the last sample came must not depend on how the input was cut up.
      render(std::max(renderer_->received() - 1, estimator_->earliest_due()) - settings_.latency,
             output);
      estimate();
    }
    render(std::max(renderer_->received(), estimator_->earliest_due()) - settings_.latency, output);
  }
}

void LinearStream::estimate() {
  std::unique_ptr<Rendition> rendition = rendition_of(estimator_->estimate(renderer_->rendered()));
  estimated_at_ = renderer_->received();
  valid_until_ = rendition->valid_until;
  renderer_->change_to(std::move(rendition));
}

void LinearStream::render(std::int64_t position, OutputQueue& output) {
  while (true) {
    renderer_->render(std::min(position, valid_until_), output);
    if (renderer_->rendered() < valid_until_) return;
    estimate();
  }
}

void LinearStream::drain(OutputQueue& output) {
  const std::int64_t worth_estimating = settings_.rate / 4;
  const std::int64_t end = renderer_->received();
  if (estimator_ && end - std::max(renderer_->rendered(), estimated_at_) >= worth_estimating)
    estimate();
  renderer_->end_input();
  render(end, output);
  renderer_->restart();
}

void LinearStream::reset() {
  renderer_->change_to(rendition_of({}));
  if (background_) return background_->reset();
  const std::int64_t start = renderer_->rendered();
  estimator_.emplace(settings_, start, workers_);
  estimated_at_ = start;
  valid_until_ = Estimate::kForever;
  const AudioView held = renderer_->held();
  for (std::int64_t done = 0; done < held.samples;) {
    done += estimator_->hear(held.slice(done, held.samples - done), start + done);
  }
}

void LinearStream::set_latency(std::int64_t latency) {
  settings_.latency = latency;
  partitioning_ = Partitioning(settings_.rate, latency, frame_size_limit(settings_));
  renderer_.emplace(settings_, partitioning_, std::int64_t{renderer_->received()},
                    rendition_of({}));
  if (background_) return background_->set_latency(partitioning_, latency);
  estimator_->set_latency(latency);
  if (estimated_at_ > 0) estimate();
}

}  // namespace bsssep
