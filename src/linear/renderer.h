// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <memory>

#include "filter/convolver.h"
#include "linear/rendition.h"
#include "linear/solo_mixer.h"
#include "linear/surge_guard.h"
#include "output_queue.h"
#include "settings.h"

namespace bsssep {

// Holds the input and filters it with the latest rendition. Positions count the stream's samples.
class Renderer {
 public:
  // `settings` are complete. The stream stands at `position`.
  Renderer(const Settings& settings, const Partitioning& partitioning, std::int64_t position,
           std::unique_ptr<Rendition> rendition, const Workers& workers);

  [[nodiscard]] std::int64_t received() const { return received_; }
  [[nodiscard]] std::int64_t rendered() const { return std::max(next_, start_); }
  // The input from rendered() on.
  [[nodiscard]] AudioView held() const;

  void push(AudioView input);
  // Fades to `rendition` soon. Returns one that is no longer needed, if any, so that the caller can
  // choose where it is freed.
  std::unique_ptr<Rendition> change_to(std::unique_ptr<Rendition> rendition);
  // Renders up to `position` and less than a block more, as far as the input allows.
  void render(std::int64_t position, OutputQueue& output);
  // Lets render() go up to received(), on a guess at what follows. restart() must come before
  // push().
  void end_input();
  // Drops what is held, and begins a new stretch of audio.
  void restart();

 private:
  void update_rendition();
  void lead_in();
  void finish_block(AudioSpan block, OutputQueue& output);

  const Workers& workers_;
  int rate_;
  int block_;
  int lookahead_;
  Convolver convolver_;
  SoloMixer mixer_;
  SurgeGuard guard_;
  int history_;
  Audio input_;      // from history_ before the block that the convolver takes next
  Audio convolved_;  // one batch of blocks
  int taps_;
  bool holds_taps_;  // the latency is long enough to see a DC offset before the first output
  std::int64_t received_;
  std::int64_t start_ = 0;  // of this stretch
  std::int64_t next_ = 0;   // of the convolver's next output, which begins before start_
  std::unique_ptr<Rendition> coming_;
  std::unique_ptr<Rendition> current_;
  std::unique_ptr<Rendition> previous_;
  bool started_ = false;  // a block of this stretch has been convolved
  bool fading_ = false;   // from previous_ to current_
};

}  // namespace bsssep
