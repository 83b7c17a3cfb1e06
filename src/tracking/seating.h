// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <optional>
#include <vector>

#include "tracking/signature.h"

namespace bsssep {

// One source of an estimate.
struct Talker {
  Signature signature;
  Eigen::ArrayXf delays;  // from the signature
  double seconds = 0;     // for which it is heard in the memory
  int output = 0;         // set by Seating
  int microphone = 0;     // set by Seating: the one that hears it best
  bool alone = false;     // no other talker reaches that microphone: it is a clean track
};

// Keeps each talker on one output from estimate to estimate.
class Seating {
 public:
  explicit Seating(int outputs) : seats_(outputs) {}

  // A talker who is known keeps their output. A newcomer takes the one with the number of their
  // close microphone, or else the lowest free one; newcomers together go in order of seat.
  void assign(std::vector<Talker>& talkers);

 private:
  struct Seat {
    Signature signature;
    int microphone = 0;
    bool settled = false;      // heard for long enough to be sure of
    std::int64_t arrival = 0;  // the assignment in which it was settled
  };

  void choose_outputs(std::vector<Talker>& talkers) const;

  std::vector<std::optional<Seat>> seats_;
  std::int64_t assignments_ = 0;
};

}  // namespace bsssep
