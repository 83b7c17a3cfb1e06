// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/windowed_stream.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/denormals.h"
#include "core/eigen_maps.h"

namespace bsssep {
namespace {

std::int64_t longest_window(const WindowSolver::Shape& shape, std::int64_t rate) {
  // Refinement gains nothing from long windows, and shares the memory with the linear stream.
  const std::int64_t most_floats = shape.optional ? 45'000'000 : 1 << 28;
  return std::clamp(most_floats / shape.floats_per_sample, 4 * rate, 30 * rate);
}

}  // namespace

WindowedStream::WindowedStream(std::unique_ptr<WindowSolver> solver, const Settings& settings,
                               std::int64_t latency, const Workers& workers)
    : solver_(std::move(solver)),
      shape_(solver_->shape()),
      workers_(workers),
      rate_(settings.rate),
      realtime_(settings.realtime),
      longest_(longest_window(shape_, rate_)),
      input_(shape_.window_channels),
      tail_(shape_.outputs * shape_.images),
      solver_reports_(solver_->reports()),
      early_(tail_.channels()),
      job_workers_(realtime_ ? settings.threads : 1, [this] { return abandoned_.load(); }) {
  set_latency(latency);
}

void WindowedStream::set_latency(std::int64_t latency) {
  fade_ = std::min(latency / 4, rate_ / 4);
  // A realtime solve has one hop to finish in.
  hop_ = std::min((latency - 2 * fade_) / (realtime_ ? 2 : 1), longest_);
  latency_ = latency;
  input_.reserve(longest_ + 2 * hop_);
}

AudioSpan WindowedStream::extend(std::int64_t samples,
                                 const std::shared_ptr<const Reports>& reports) {
  if (labels_.empty() || labels_.back().reports != reports) labels_.push_back({0, reports});
  labels_.back().end = received_ += samples;
  return input_.extend(samples);
}

void WindowedStream::push(AudioView input, OutputQueue& output) {
  copy(input, extend(input.samples, nullptr));
  advance(output);
}

void WindowedStream::advance(OutputQueue& output) {
  while (received_ - windowed_ >= hop_) {
    if (realtime_) {
      collect_job();
      start_job(windowed_ + hop_);
    } else {
      // Whole hops, so that the windows do not depend on how the input was cut up.
      solve_now(windowed_ + std::min(received_ - windowed_, longest_) / hop_ * hop_, false, output);
    }
  }
  release(early_.audio().samples - std::max<std::int64_t>(accepted_ - (received_ - latency_), 0),
          output);
}

void WindowedStream::drain(OutputQueue& output) {
  const bool may_wait = !realtime_ || !shape_.optional;
  while (may_wait && job_running()) {
    job_.wait_for(std::chrono::milliseconds(5));
    workers_.check_cancelled();
  }
  collect_job();
  release(early_.audio().samples, output);
  while (accepted_ < received_) {
    const std::int64_t left = received_ - windowed_;
    const std::int64_t end = windowed_ + left / ((left - 1) / longest_ + 1);  // equal parts
    if (may_wait) {
      solve_now(end, end == received_, output);
    } else {
      const Window window = next_window(end);
      accept(window, bypass(window), end == received_, output);
    }
  }
  restart();
}

void WindowedStream::discard() {
  abandon_job();
  early_.drop_front(early_.audio().samples);
  restart();
}

// The audio so far is still worth learning from, but must not ring on into what follows.
void WindowedStream::restart() {
  if (received_ > stretch_start_) silence(extend(rate_ / 2, nullptr));
  stretch_start_ = windowed_ = accepted_ = received_;
  labels_.clear();
  tail_.clear();
  input_.drop_front(std::max<std::int64_t>(input_.samples() - longest_, 0));
}

WindowedStream::Window WindowedStream::next_window(std::int64_t end) {
  // More audio to learn from is better, but each sample is then solved more often.
  const std::int64_t fresh = end - windowed_;
  const std::int64_t least =
      shape_.optional ? 8 * rate_ : std::clamp(8 * fresh, 4 * rate_, 8 * rate_);
  const std::int64_t wanted = realtime_ ? std::clamp(8 * hop_, 2 * rate_, 12 * rate_)
                                        : std::clamp(4 * fresh, least, 20 * rate_);
  const std::int64_t oldest = received_ - input_.samples();
  std::int64_t first = std::min(end - std::min(wanted, longest_), accepted_ - fade_);
  if (reset_wanted_) first = accepted_;
  first = std::max(first, oldest);
  input_.drop_front((reset_wanted_ ? first : std::clamp(end - longest_, oldest, first)) - oldest);
  return {first, std::exchange(windowed_, end), end,
          std::ranges::lower_bound(labels_, end, {}, &Label::end)->reports};
}

AudioView WindowedStream::input_of(const Window& window) const {
  return input_.view().slice(window.first - (received_ - input_.samples()),
                             window.end - window.first);
}

WindowedStream::Result WindowedStream::solve(const Window& window, AudioView input, bool reset,
                                             const Workers& workers) {
  if (reset) solver_->reset();
  Audio audio(shape_.outputs * shape_.images);
  solver_->solve(input, window.end - window.fresh, window.given.get(), audio.extend(input.samples),
                 workers);
  return {std::move(audio), solver_->reports()};
}

WindowedStream::Result WindowedStream::bypass(const Window& window) const {
  Audio audio(tail_.channels());
  solver_->bypass(input_of(window), audio.extend(window.end - window.first));
  return {std::move(audio), solver_reports_};
}

void WindowedStream::solve_now(std::int64_t end, bool last, OutputQueue& output) {
  const Window window = next_window(end);
  accept(window, solve(window, input_of(window), std::exchange(reset_wanted_, false), workers_),
         last, output);
}

bool WindowedStream::job_running() const {
  return job_.valid() && job_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void WindowedStream::start_job(std::int64_t end) {
  awaited_ = next_window(end);
  job_is_awaited_ = !job_running();
  if (!job_is_awaited_) return;
  Audio input(input_.channels());
  input.append(input_of(*awaited_));
  job_ = std::async(std::launch::async, [this, input = std::move(input), window = *awaited_,
                                         reset = std::exchange(reset_wanted_, false)] {
    yield_to_audio_threads();
    const FlushDenormals flush;
    return solve(window, input.view(), reset, job_workers_);
  });
}

void WindowedStream::collect_job() {
  if (!awaited_) return;
  const Window window = *awaited_;
  awaited_.reset();
  accept(window, job_is_awaited_ && !job_running() ? job_.get() : bypass(window), false, early_);
}

void WindowedStream::abandon_job() {
  awaited_.reset();
  if (!job_.valid()) return;
  abandoned_ = true;
  job_.wait();
  job_ = {};
  abandoned_ = false;
}

void WindowedStream::accept(const Window& window, Result result, bool last, OutputQueue& output) {
  solver_reports_ = result.reports;
  const AudioSpan audio =
      result.audio.span().slice(accepted_ - window.first, window.end - accepted_);
  const std::int64_t faded = tail_.samples();
  for (int channel = 0; faded > 0 && channel < audio.channels; ++channel) {
    auto fresh = as_array(audio[channel].first(faded));
    fresh += (as_array(tail_.view()[channel]) - fresh) * Eigen::ArrayXf::LinSpaced(faded, 1, 0);
  }
  const std::int64_t start = accepted_;
  const std::int64_t end = last ? window.end : std::max(window.end - 2 * fade_, start);
  tail_.clear();
  tail_.append(audio.slice(end - start, std::min(fade_, window.end - end)));

  while (accepted_ < end) {
    const Label& label = labels_.front();
    const auto& reports = label.reports ? label.reports : solver_reports_;
    const AudioSpan run = audio.slice(accepted_ - start, std::min(label.end, end) - accepted_);
    for (int k = 0; k < shape_.outputs; ++k) {
      if ((*reports)[k].spare) silence(run.select(k * shape_.images, shape_.images));
    }
    output.append(run, reports);
    accepted_ += run.samples;
    if (accepted_ == label.end) labels_.pop_front();
  }
}

void WindowedStream::release(std::int64_t samples, OutputQueue& output) {
  while (samples > 0) {
    const std::int64_t run = std::min(samples, early_.run_length());
    output.append(early_.audio().slice(0, run), early_.reports());
    early_.drop_front(run);
    samples -= run;
  }
}

}  // namespace bsssep
