// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>
#include <cstdint>

#include "estimation/analysis.h"
#include "estimation/glimpses.h"
#include "tracking/memory.h"

namespace bsssep {

// Follows microphones on separate recorders, whose clocks drift apart, and resamples the memory to
// one clock. With a single recorder it copies nothing.
class Clocks {
 public:
  Clocks(int microphones, int rate, const Workers& workers);

  // Microphone m is brought into step at position p by a delay of drift()[m] * (p - anchor).
  [[nodiscard]] const Eigen::ArrayXd& drift() const { return drift_; }
  // Samples by which each microphone has run ahead up to the anchor, since its drift was found.
  [[nodiscard]] const Eigen::ArrayXd& slip() const { return slip_; }
  [[nodiscard]] bool differ() const { return (drift_ != 0).any(); }

  // Looks for drift in glimpses of the memory, and moves the anchor. Returns whether it found a new
  // one.
  bool search(const Memory& memory, const Glimpses& glimpses, std::int64_t anchor);
  // Improves the drift with an analysis of in_step(). Returns whether that is worth repeating.
  bool refine(const Memory& memory, const Analysis& analysis);

  // The memory's audio on one clock. It lasts until the next call.
  AudioView in_step(const Memory& memory);
  // To be called when the memory has changed other than by growing.
  void forget_audio() { in_step_.clear(); }

 private:
  bool find_drift(const Memory& memory, const Glimpses& glimpses);
  // Whether audio that spans so many seconds can improve on what is known.
  [[nodiscard]] bool can_learn_from(double seconds) const;

  int rate_;
  const Workers& workers_;
  Eigen::ArrayXd drift_;
  Eigen::ArrayXd slip_;
  std::int64_t anchor_ = 0;
  double learned_seconds_ = 0;
  Audio in_step_;
};

}  // namespace bsssep
