// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <vector>

#include "support/room.h"
#include "support/signals.h"

namespace bsssep::test {

// Where everything stands.
struct Layout {
  Room room;
  std::vector<Point> microphones;
  std::vector<Point> seats;  // one per source
  double noise_db = -50;     // independent at each microphone, against the first one's mixture
};

// A recording, and the truth about it.
struct Scene {
  int rate = 0;
  Channels mixture;              // [microphone][sample]
  std::vector<Channels> images;  // [source][microphone][sample]; the mixture less its noise
};

// Talkers 1 m from a ring of microphones 9 cm across, at seat_degrees().
[[nodiscard]] Layout array_layout(int sources, int microphones, unsigned seed = 0);
[[nodiscard]] double seat_degrees(int source, int sources);
// Talkers round a table, each 25 cm from their own microphone.
[[nodiscard]] Layout close_layout(int sources, unsigned seed = 0);

// Plays one signal from each seat.
[[nodiscard]] Scene record(const Layout& layout, const Channels& sources, int rate);
// Records a different synthetic talker in each seat.
[[nodiscard]] Scene synthetic_scene(const Layout& layout, int rate, double seconds);
// Records real speech, from at most kRecordedTalkers seats, at kRecordedRate.
[[nodiscard]] Scene recorded_scene(const Layout& layout, double seconds);

}  // namespace bsssep::test
