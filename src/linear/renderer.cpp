// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/renderer.h"

#include <algorithm>

#include "complete_settings.h"
#include "filter/extrapolation.h"

namespace bsssep {

Renderer::Renderer(const Settings& settings, const Partitioning& partitioning,
                   std::int64_t position, std::unique_ptr<Rendition> rendition,
                   const Workers& workers)
    : workers_(workers),
      rate_(settings.rate),
      block_(partitioning.block()),
      lookahead_(partitioning.lookahead),
      convolver_(partitioning, static_cast<int>(settings.microphones.size()),
                 output_count(settings) * image_count(settings)),
      mixer_(settings.rate, output_count(settings) * image_count(settings)),
      guard_(settings.rate, lookahead_),
      history_(std::max(convolver_.history(), lookahead_)),
      input_(static_cast<int>(settings.microphones.size())),
      convolved_(output_count(settings) * image_count(settings), partitioning.batch * block_),
      taps_(partitioning.taps),
      holds_taps_(settings.latency >= 2 * taps_),
      received_(position),
      current_(std::move(rendition)) {
  input_.reserve(history_ + settings.latency + settings.rate / 2);
  restart();
}

AudioView Renderer::held() const {
  return input_.view().slice(history_ - lookahead_ + rendered() - next_, received_ - rendered());
}

void Renderer::push(AudioView input) {
  input_.append(input);
  received_ += input.samples;
}

std::unique_ptr<Rendition> Renderer::change_to(std::unique_ptr<Rendition> rendition) {
  std::swap(coming_, rendition);
  return rendition || fading_ ? std::move(rendition) : std::move(previous_);
}

void Renderer::update_rendition() {
  fading_ = coming_ && started_;  // at the start there is nothing to fade from
  if (coming_) previous_ = std::exchange(current_, std::move(coming_));
}

// Filters for close-set microphones boost the lowest frequencies, and would ring at the step from
// silence to a DC offset. So they first run in on the offset alone.
void Renderer::lead_in() {
  started_ = true;
  if (!holds_taps_ || held().samples < taps_) return;
  Audio lead(input_.channels(), convolver_.history() + block_);
  fill_with_offsets(held().slice(0, taps_), lead.span());
  fill_with_offsets(lead.view().slice(0, 1), input_.span().slice(0, history_));
  for (int done = 0; done < taps_ || !convolver_.at_boundary(); done += block_) {
    convolver_.process(lead.view(), current_->filters, nullptr, convolved_.span().slice(0, block_),
                       workers_);
  }
}

void Renderer::render(std::int64_t position, OutputQueue& output) {
  while (rendered() < std::min(position, received_) && input_.samples() >= history_ + block_) {
    if (convolver_.at_boundary()) update_rendition();
    if (!started_) lead_in();
    const std::int64_t wanted = std::min(position, received_) - next_ + block_ - 1;
    const std::int64_t samples =
        fading_ ? block_
                : std::min({wanted, input_.samples() - history_, convolved_.samples()}) / block_ *
                      block_;
    const AudioSpan blocks = convolved_.span().slice(0, samples);
    convolver_.process(
        input_.view().slice(history_ - convolver_.history(), convolver_.history() + samples),
        current_->filters, fading_ ? &previous_->filters : nullptr, blocks, workers_);
    for (std::int64_t first = 0; first < samples; first += block_)
      finish_block(blocks.slice(first, block_), output);
  }
}

void Renderer::finish_block(AudioSpan block, OutputQueue& output) {
  const AudioView in_step = input_.view().slice(history_ - lookahead_, block_);
  mixer_.mix(in_step, *current_, block);
  guard_.protect(input_.view().slice(history_, block_), in_step, *current_, block);
  // An output that is fading out is not yet spare.
  const bool shrinking = fading_ && previous_->passages.size() > current_->passages.size();
  const std::int64_t first = std::min<std::int64_t>(rendered() - next_, block_);
  const std::int64_t end = std::min<std::int64_t>(received_ - next_, block_);
  output.append(block.slice(first, end - first), (shrinking ? previous_ : current_)->reports);
  input_.drop_front(block_);
  next_ += block_;
}

void Renderer::end_input() {
  const std::int64_t known = input_.samples();
  input_.extend(lookahead_ + block_);
  extrapolate(input_.span(), known, rate_);
}

void Renderer::restart() {
  input_.clear();
  silence(input_.extend(history_));
  convolver_.restart();
  mixer_.restart();
  guard_.restart();
  started_ = false;
  start_ = received_;
  next_ = start_ - lookahead_;
}

}  // namespace bsssep
