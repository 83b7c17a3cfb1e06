// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "linear/background_estimator.h"
#include "linear/filter_design.h"
#include "linear/renderer.h"
#include "output_queue.h"
#include "tracking/estimator.h"

namespace bsssep {

// Separates a stream with linear filters that it learns as it goes. See Separator for the verbs.
// Unless it is realtime, it gives output as soon as no later estimate could bear on it: with a long
// latency, two thirds of that at a time.
class LinearStream {
 public:
  // `settings` are complete. `workers` must outlive it.
  LinearStream(const Settings& settings, const Workers& workers);

  // `input` has the microphones only.
  void push(AudioView input, OutputQueue& output);
  void drain(OutputQueue& output);
  void discard() { renderer_->restart(); }
  void reset();
  // Nothing may be held.
  void set_latency(std::int64_t latency);

 private:
  // Drops the design, and gives the microphones as they are.
  std::unique_ptr<Rendition> pass_through();
  void estimate();
  void renew_rendition();
  void render(std::int64_t position, OutputQueue& output);

  Settings settings_;
  const Workers& workers_;
  Partitioning partitioning_;
  std::optional<Renderer> renderer_;
  std::unique_ptr<BackgroundEstimator> background_;  // if realtime

  // Otherwise estimates are made in line, which is repeatable.
  std::optional<Estimator> estimator_;
  std::int64_t estimated_at_ = 0;
  std::optional<FilterDesign> design_;
  std::int64_t stale_at_ = 0;  // of its rendition
};

}  // namespace bsssep
