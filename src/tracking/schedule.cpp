// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/schedule.h"

#include <algorithm>

namespace bsssep {

Schedule::Schedule(int rate, std::int64_t latency, bool realtime, std::int64_t now)
    : rate_(rate),
      latency_(latency),
      realtime_(realtime),
      scene_start_(now),
      earliest_(now + std::max(rate_ / 2, realtime ? 0 : latency - rate_ / 4)),
      heeds_alarms_from_(earliest_),
      next_(earliest_) {}

void Schedule::alarm() {
  alarmed_ = true;
  next_ = std::min(next_, heeds_alarms_from_);
}

void Schedule::estimated(std::int64_t now, bool news) {
  constexpr int kMostFalseAlarms = 4;  // each doubles the wait before the next alarm is heeded
  const std::int64_t shortest = rate_ / 4;
  const std::int64_t longest = 12 * rate_;
  if (news) scene_start_ = now;
  false_alarms_ = alarmed_ && !news ? std::min(false_alarms_ + 1, kMostFalseAlarms) : 0;
  alarmed_ = false;

  const std::int64_t age = now - scene_start_;
  // This leaves a third of the latency, at least, of audio known beyond each sample that goes out.
  std::int64_t window = 2 * latency_ / 3;
  if (realtime_) window = std::min(window, age / 2);
  // An estimate from a few seconds is cheap, and each further second improves it much.
  const std::int64_t interval = std::clamp(age / (age < 8 * rate_ ? 4 : 2), shortest, longest);
  next_ = now + std::max(window, interval);
  earliest_ = now + std::max(window, shortest);
  heeds_alarms_from_ = now + std::max(window, shortest << false_alarms_);
}

}  // namespace bsssep
