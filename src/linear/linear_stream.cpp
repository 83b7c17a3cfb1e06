// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/linear_stream.h"

#include <algorithm>

#include "complete_settings.h"

namespace bsssep {

LinearStream::LinearStream(const Settings& settings, const Workers& workers)
    : settings_(settings),
      workers_(workers),
      partitioning_(settings.rate, settings.latency, frame_size_limit(settings)) {
  renderer_.emplace(settings_, partitioning_, 0, pass_through(), workers_);
  if (settings.realtime) {
    background_ = std::make_unique<BackgroundEstimator>(settings_, partitioning_, 0);
  } else {
    estimator_.emplace(settings_, 0, workers_);
  }
}

std::unique_ptr<Rendition> LinearStream::pass_through() {
  design_.reset();
  const Workers alone(1);  // This is quick, and must not be cancelled.
  return FilterDesign({}, settings_, partitioning_, alone).rendition(0, partitioning_, alone);
}

void LinearStream::push(AudioView input, OutputQueue& output) {
  if (background_) {
    renderer_->push(input);
    background_->exchange(input, *renderer_);
    renderer_->render(renderer_->received() - settings_.latency, output);
    return;
  }
  for (std::int64_t done = 0; done < input.samples;) {
    std::int64_t count = input.samples - done;
    // The estimate at a change has to come at the same sample however the input is cut up.
    if (design_ && design_->valid_until() != Estimate::kForever) {
      count = std::clamp<std::int64_t>(
          renderer_->rendered() + settings_.latency + 1 - renderer_->received(), 1, count);
    }
    const std::int64_t heard = estimator_->hear(input.slice(done, count), renderer_->received());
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
  design_ = FilterDesign(estimator_->estimate(renderer_->rendered()), settings_, partitioning_,
                         workers_, design_ ? &*design_ : nullptr);
  estimated_at_ = renderer_->received();
  stale_at_ = 0;  // in case what follows is cancelled
  renew_rendition();
}

void LinearStream::renew_rendition() {
  renderer_->change_to(design_->rendition(renderer_->rendered(), partitioning_, workers_));
  stale_at_ = std::min(design_->stale_at(renderer_->rendered()), design_->valid_until());
}

void LinearStream::render(std::int64_t position, OutputQueue& output) {
  while (design_) {
    renderer_->render(std::min(position, stale_at_), output);
    if (renderer_->rendered() < stale_at_) return;
    if (renderer_->rendered() < design_->valid_until()) {
      renew_rendition();
    } else {
      estimate();
    }
  }
  renderer_->render(position, output);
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
  renderer_->change_to(pass_through());
  if (background_) return background_->reset();
  const std::int64_t start = renderer_->rendered();
  estimator_.emplace(settings_, start, workers_);
  estimated_at_ = start;
  const AudioView held = renderer_->held();
  for (std::int64_t done = 0; done < held.samples;) {
    done += estimator_->hear(held.slice(done, held.samples - done), start + done);
  }
}

void LinearStream::set_latency(std::int64_t latency) {
  settings_.latency = latency;
  partitioning_ = Partitioning(settings_.rate, latency, frame_size_limit(settings_));
  renderer_.emplace(settings_, partitioning_, std::int64_t{renderer_->received()}, pass_through(),
                    workers_);
  if (background_) return background_->set_latency(partitioning_, latency);
  estimator_->set_latency(latency);
  if (estimated_at_ > 0) estimate();
}

}  // namespace bsssep
