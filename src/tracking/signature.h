// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>

#include "ica/ica.h"
#include "stft/fft.h"

namespace bsssep {

// Where a source is, as the microphones hear it. Signatures from different frame lengths compare.
class Signature {
 public:
  // Samples of the transform that delays() needs.
  static constexpr int kFftSize = 4096;

  Signature(const Demixing& demixing, int source, double bin_hz);

  // Makes each microphone hear the source so many seconds later.
  void delay(const Eigen::ArrayXd& seconds);

  // Per frequency, the power of this source's output for a unit sound from where `other` is.
  [[nodiscard]] Eigen::ArrayXf response_to(const Signature& other) const;
  // Per frequency, the squared cosine between the steering vectors.
  [[nodiscard]] Eigen::ArrayXf closeness(const Signature& other) const;
  // Per frequency, this source's share of its own amplitude.
  [[nodiscard]] const Eigen::ArrayXf& emphasis() const { return emphasis_; }
  // Seconds by which the strongest path reaches each microphone after the first, within 30 ms.
  [[nodiscard]] Eigen::ArrayXf delays(Fft& fft) const;
  // The source's power at each microphone.
  [[nodiscard]] const Eigen::ArrayXf& levels() const { return levels_; }

 private:
  Eigen::ArrayXXcf steering_;  // microphones x evenly spaced frequencies; columns of unit length
  Eigen::ArrayXXcf unmixing_;  // the same shape, with a gain of one for steering_
  Eigen::ArrayXf emphasis_;
  Eigen::ArrayXf levels_;
};

}  // namespace bsssep
