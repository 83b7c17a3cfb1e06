// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <memory>

#include "core/audio.h"
#include "core/workers.h"
#include "output_queue.h"

namespace bsssep {

// Separates a stream one window at a time. Successive windows overlap.
class WindowSolver {
 public:
  struct Shape {
    int window_channels;
    int outputs;
    int images;             // channels of each output
    int floats_per_sample;  // of working memory, roughly
    bool optional;          // bypass() gives a separation too
  };

  virtual ~WindowSolver() = default;
  [[nodiscard]] virtual Shape shape() const = 0;

  // Fills `out`, which is as long as `window` and laid out as an OutputQueue. Only the last `fresh`
  // samples of the window are new to the solver. `given` came with the last of them, and is null
  // only for a solver with reports() of its own.
  virtual void solve(AudioView window, std::int64_t fresh, const Reports* given, AudioSpan out,
                     const Workers& workers) = 0;
  // The best that can be done without solving. It may run during a solve().
  virtual void bypass(AudioView window, AudioSpan out) const = 0;
  // What the solves have found out, or null if reports come with the input.
  [[nodiscard]] virtual std::shared_ptr<const Reports> reports() const { return nullptr; }
  // Forgets what earlier windows showed.
  virtual void reset() {}
};

}  // namespace bsssep
