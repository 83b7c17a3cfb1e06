// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/renderer.h"

#include <algorithm>

#include "complete_settings.h"

namespace bsssep {

Renderer::Renderer(const Settings& settings, const Partitioning& partitioning,
                   std::int64_t position, std::unique_ptr<Rendition> rendition)
    : block_(partitioning.block()),
      lookahead_(partitioning.lookahead),
      convolver_(partitioning, static_cast<int>(settings.microphones.size()),
                 output_count(settings) * image_count(settings)),
      guard_(settings.rate, lookahead_),
      history_(std::max(convolver_.history(), lookahead_)),
      input_(static_cast<int>(settings.microphones.size())),
      block_output_(output_count(settings) * image_count(settings), block_),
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
  fading_ = coming_ && next_ + lookahead_ > start_;  // at the start there is nothing to fade from
  if (coming_) previous_ = std::exchange(current_, std::move(coming_));
}

void Renderer::render(std::int64_t position, OutputQueue& output) {
  while (rendered() < std::min(position, received_) && input_.samples() >= history_ + block_) {
    if (convolver_.at_boundary()) update_rendition();
    const AudioView input = input_.view();
    convolver_.process(input.slice(history_ - convolver_.history(), convolver_.history() + block_),
                       current_->filters, fading_ ? &previous_->filters : nullptr,
                       block_output_.span());
    guard_.protect(input.slice(history_, block_), input.slice(history_ - lookahead_, block_),
                   *current_, block_output_.span());
    // An output that is fading out is not yet spare.
    const bool shrinking = fading_ && previous_->passages.size() > current_->passages.size();
    const std::int64_t first = std::min<std::int64_t>(rendered() - next_, block_);
    const std::int64_t end = std::min<std::int64_t>(received_ - next_, block_);
    output.append(block_output_.view().slice(first, end - first),
                  (shrinking ? previous_ : current_)->reports);
    input_.drop_front(block_);
    next_ += block_;
  }
}

void Renderer::end_input() { silence(input_.extend(lookahead_ + block_)); }

void Renderer::restart() {
  input_.clear();
  silence(input_.extend(history_));
  convolver_.restart();
  guard_.restart();
  start_ = received_;
  next_ = start_ - lookahead_;
}

}  // namespace bsssep
