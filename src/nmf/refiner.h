// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "nmf/window_solver.h"
#include "settings.h"
#include "stft/stft.h"

namespace bsssep {

// Cleans the outputs of a linear separation with NMF-EM, keeping their order and level.
//
// A window's channels are first each source at its own microphone. For mono outputs, those
// microphones follow, one per source. For images, the linear outputs follow, laid out as the
// result is, and then the microphones.
class Refiner : public WindowSolver {
 public:
  // `settings` are complete.
  explicit Refiner(const Settings& settings);

  [[nodiscard]] Shape shape() const override;
  void solve(AudioView window, std::int64_t fresh, const Reports* given, AudioSpan out,
             const Workers& workers) override;
  void bypass(AudioView window, AudioSpan out) const override;

 private:
  int rate_;
  int iterations_;
  int sources_;
  int images_;
  Stft stft_;
};

}  // namespace bsssep
