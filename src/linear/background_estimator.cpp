// SPDX-License-Identifier: LGPL-2.1-or-later
#include "linear/background_estimator.h"

#include "core/cancelled.h"
#include "core/denormals.h"

namespace bsssep {
namespace {

constexpr int kInboxSeconds = 4;
constexpr int kPostsPerSecond = FilterDesign::kRenewalsPerSecond;

Audio reserved_audio(const Settings& settings) {
  Audio audio(static_cast<int>(settings.microphones.size()));
  audio.reserve(kInboxSeconds * settings.rate);
  return audio;
}

}  // namespace

BackgroundEstimator::BackgroundEstimator(const Settings& settings, const Partitioning& partitioning,
                                         std::int64_t position)
    : settings_(settings),
      partitioning_(partitioning),
      workers_(std::max(settings.threads, 1), [this] { return stopping_ || resetting_; }),
      estimator_(std::make_unique<Estimator>(settings, position, workers_)),
      filling_{reserved_audio(settings)},
      capacity_(kInboxSeconds * settings.rate),
      posted_{reserved_audio(settings)} {
  start();
}

BackgroundEstimator::~BackgroundEstimator() { stop(); }

void BackgroundEstimator::start() {
  stopping_ = false;
  thread_ = std::thread([this] {
    yield_to_audio_threads();
    const FlushDenormals flush;
    try {
      run();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
  });
}

void BackgroundEstimator::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void BackgroundEstimator::exchange(AudioView audio, Renderer& renderer) {
  if (filling_.audio.samples() + audio.samples > capacity_) filling_.audio.clear();
  const std::int64_t kept = std::min(audio.samples, capacity_);
  filling_.audio.append(audio.slice(audio.samples - kept, kept));
  filling_.end = renderer.received();
  rendered_ = renderer.rendered();

  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (failure_) std::rethrow_exception(failure_);
  if (ready_ && !unused_) {
    unused_ = resetting_ ? std::move(ready_) : renderer.change_to(std::move(ready_));
  }
  if (posted_.audio.samples() > 0 ||
      filling_.audio.samples() < capacity_ / kInboxSeconds / kPostsPerSecond)
    return;
  std::swap(filling_, posted_);
  lock.unlock();
  wake_.notify_one();
}

void BackgroundEstimator::reset() {
  filling_.audio.clear();
  resetting_ = true;
}

void BackgroundEstimator::set_latency(const Partitioning& partitioning, std::int64_t latency) {
  stop();
  ready_.reset();
  design_.reset();
  partitioning_ = partitioning;
  settings_.latency = latency;
  estimator_->set_latency(latency);
  start();
}

void BackgroundEstimator::run() {
  Inbox inbox{reserved_audio(settings_)};
  while (true) {
    std::unique_ptr<Rendition> unused;
    std::unique_ptr<Rendition> outdated;
    bool reset = false;
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return stopping_ || posted_.audio.samples() > 0; });
      if (stopping_) return;
      inbox.audio.clear();
      std::swap(inbox, posted_);
      unused = std::move(unused_);
      reset = resetting_.exchange(false);
      if (reset) outdated = std::move(ready_);
    }
    if (reset) {  // The inbox may be from before the reset.
      estimator_ = std::make_unique<Estimator>(settings_, inbox.end, workers_);
      design_.reset();
      continue;
    }
    try {
      estimate(inbox);
    } catch (const Cancelled&) {
      continue;  // The flag that caused it is seen above.
    }
  }
}

void BackgroundEstimator::estimate(const Inbox& inbox) {
  const AudioView audio = inbox.audio.view();
  const std::int64_t position = rendered_;
  for (std::int64_t done = 0; done < audio.samples;) {
    done +=
        estimator_->hear(audio.slice(done, audio.samples - done), inbox.end - audio.samples + done);
  }
  if (estimator_->due() || (design_ && position >= design_->valid_until())) {
    design_ = FilterDesign(estimator_->estimate(position), settings_, partitioning_, workers_,
                           design_ ? &*design_ : nullptr);
  } else if (!design_ || design_->stale_at(position) == Estimate::kForever) {
    return;
  }
  // Posts come about as often as a rendition goes stale.
  std::unique_ptr<Rendition> rendition = design_->rendition(rendered_, partitioning_, workers_);
  const std::lock_guard lock(mutex_);
  std::swap(ready_, rendition);
}

}  // namespace bsssep
