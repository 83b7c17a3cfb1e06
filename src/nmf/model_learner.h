// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <span>

#include "core/audio.h"
#include "core/microphone_reader.h"
#include "nmf/source_model.h"
#include "stft/stft.h"

namespace bsssep {

// Learns a SourceModel from solo audio of any length. It keeps a uniform sample of the spectra that
// it has heard, so its memory is bounded.
class ModelLearner {
 public:
  static constexpr int kDefaultComponents = 32;

  ModelLearner(int rate, int channels);

  // Takes interleaved frames.
  void push(std::span<const float> interleaved);
  // Ends the audio. `iterations` 0 runs until converged. Gives nothing if there was only silence.
  // Throws Cancelled, and may then be called again.
  [[nodiscard]] std::optional<SourceModel> finish(int components, int iterations,
                                                  const Workers& workers);

 private:
  void take_spectra();
  void remember(std::vector<float> spectrum);

  int rate_;
  Stft stft_;
  MicrophoneReader reader_;
  Audio audio_;
  std::vector<std::vector<float>> spectra_;  // powers
  std::uint64_t heard_ = 0;                  // spectra, kept or not
  std::mt19937_64 random_;
};

}  // namespace bsssep
