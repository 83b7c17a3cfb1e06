// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <span>

#include "core/audio.h"
#include "core/bins.h"
#include "core/workers.h"
#include "stft/fft.h"

namespace bsssep {

enum class Window { kHann, kNone };

// Without a window, the Hann window is still to be had, as a sum over a bin and its two neighbours.
inline constexpr float kHannOfBin = 0.5F;
inline constexpr float kHannOfNeighbour = -0.25F;

// The short-time Fourier transform with frames that overlap by 75 %. Only with the Hann window can
// it synthesise.
class Stft {
 public:
  static constexpr int kOverlap = 4;  // frames that cover each sample

  // `frame_size` is a multiple of kOverlap, and of twice `step`. It has every `step`th bin only,
  // for that part of the cost, and can then not synthesise.
  explicit Stft(int frame_size, int step = 1, Window window = Window::kHann);

  [[nodiscard]] int frame_size() const { return static_cast<int>(window_.size()); }
  [[nodiscard]] Window window() const { return shape_; }
  [[nodiscard]] const Fft& fft() const { return fft_; }
  [[nodiscard]] int hop() const { return frame_size() / kOverlap; }
  [[nodiscard]] int bins() const { return fft_.bins(); }

  // The lowest `bins` of the frames that begin at `starts`. Samples outside `audio` are zero.
  [[nodiscard]] Spectrogram analyse(AudioView audio, std::span<const std::int64_t> starts, int bins,
                                    const Workers& workers) const {
    return transform(audio, starts, bins, {}, false, workers);
  }
  // The same for estimation. The audio fades over a hop at both ends, because a hard cut would
  // spread hum and DC over the spectrum. `delays`, if given, hold each channel back by so many
  // samples.
  [[nodiscard]] Spectrogram observe(AudioView audio, std::span<const std::int64_t> starts, int bins,
                                    const Workers& workers, std::span<const int> delays = {}) const;
  // Every frame that touches `audio`; frame t begins at (t + 1 - kOverlap) hop().
  [[nodiscard]] Spectrogram analyse(AudioView audio, const Workers& workers) const;
  // The exact inverse of that, for audio of the same length.
  void synthesise(const Spectrogram& spectrogram, AudioSpan audio, const Workers& workers) const;

 private:
  [[nodiscard]] Spectrogram transform(AudioView audio, std::span<const std::int64_t> starts,
                                      int bins, std::span<const int> delays, bool fades_ends,
                                      const Workers& workers) const;
  void fold(std::span<const float> samples, std::int64_t start, const float* window,
            Fft& fft) const;

  Fft fft_;
  Window shape_;
  Floats window_;
  Floats fade_;  // rises over a hop
};

}  // namespace bsssep
