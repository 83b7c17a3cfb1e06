// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>

namespace bsssep {

// When to estimate: often while a scene is new, ever more rarely as it is learned, and never more
// often than the audio held in hand makes useful. Times are stream positions in samples.
class Schedule {
 public:
  // Unless `realtime`, estimating takes no time, so nothing is due before output is.
  Schedule(int rate, std::int64_t latency, bool realtime, std::int64_t now);

  [[nodiscard]] bool due(std::int64_t now) const { return now >= next_; }
  // Nothing will be due before this, whatever happens.
  [[nodiscard]] std::int64_t earliest() const { return earliest_; }

  // The last estimate seems not to hold.
  void alarm();
  // An estimate now would be much better than the last.
  void hurry() { next_ = earliest_; }
  // `news`: this estimate found a scene that has yet to be learned.
  void estimated(std::int64_t now, bool news);

 private:
  std::int64_t rate_;
  std::int64_t latency_;
  bool realtime_;
  std::int64_t scene_start_;
  std::int64_t earliest_;
  std::int64_t heeds_alarms_from_;
  std::int64_t next_;
  int false_alarms_ = 0;
  bool alarmed_ = false;
};

}  // namespace bsssep
