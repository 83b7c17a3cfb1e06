// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stft/stft.h"

#include <Eigen/Core>
#include <algorithm>
#include <numbers>

namespace bsssep {
namespace {

using Samples = Eigen::Map<Eigen::ArrayXf>;
using ConstSamples = Eigen::Map<const Eigen::ArrayXf>;

// The samples of a frame that lie within the audio, counted from the frame's start.
struct Overlap {
  Overlap(std::int64_t start, std::int64_t frame_size, std::int64_t samples)
      : first(std::clamp<std::int64_t>(-start, 0, frame_size)),
        count(std::clamp(samples - start, first, frame_size) - first) {}
  std::int64_t first;
  std::int64_t count;
};

}  // namespace

Stft::Stft(int frame_size, int step, Window window)
    : fft_(frame_size / step), shape_(window), window_(frame_size, 1.F), fade_(hop()) {
  const auto squared_sine = [](Floats& values, float radians) {
    const auto size = static_cast<int>(values.size());
    Samples(values.data(), size) =
        Eigen::ArrayXf::LinSpaced(size, 0, radians / size * (size - 1)).sin().square();
  };
  if (window == Window::kHann) squared_sine(window_, std::numbers::pi_v<float>);
  squared_sine(fade_, std::numbers::pi_v<float> / 2);
}

// Windows a frame into the FFT's input. If that is shorter, the frame's parts are added up, which
// leaves some of its bins.
void Stft::fold(std::span<const float> samples, std::int64_t start, const float* window,
                Fft& fft) const {
  Samples folded(fft.samples(), fft.size());
  for (int part = 0; part < frame_size(); part += fft.size()) {
    const auto [first, count] = Overlap(start + part, fft.size(), std::ssize(samples));
    if (part == 0 && count < fft.size()) folded.setZero();
    if (count == 0) continue;
    const auto windowed = ConstSamples(window + part + first, count) *
                          ConstSamples(&samples[start + part + first], count);
    if (part == 0) {
      folded.segment(first, count) = windowed;
    } else {
      folded.segment(first, count) += windowed;
    }
  }
}

Spectrogram Stft::transform(AudioView audio, std::span<const std::int64_t> starts, int bins,
                            std::span<const int> delays, bool fades_ends,
                            const Workers& workers) const {
  Spectrogram spectrogram(bins, static_cast<int>(starts.size()), audio.channels);
  const int fade = hop();
  workers.share(spectrogram.rows(), [&](Tasks& frames) {
    Fft fft = fft_;
    Floats faded;
    while (const auto t = frames.next()) {
      for (int channel = 0; channel < audio.channels; ++channel) {
        const std::int64_t start = starts[*t] - (delays.empty() ? 0 : delays[channel]);
        const bool fades =
            fades_ends && (start < fade || start + frame_size() > audio.samples - fade);
        if (fades && (channel == 0 || !delays.empty())) {
          faded = window_;
          for (const std::int64_t edge : {-start, audio.samples - 1 - start}) {
            const std::int64_t end = std::min<std::int64_t>(edge + fade, frame_size());
            for (std::int64_t i = std::max<std::int64_t>(edge - fade + 1, 0); i < end; ++i)
              faded[i] *= fade_[std::abs(i - edge)];
          }
        }
        fold(audio[channel], start, (fades ? faded : window_).data(), fft);
        fft.forward(spectrogram, *t, channel);
      }
    }
  });
  return spectrogram;
}

Spectrogram Stft::analyse(AudioView audio, const Workers& workers) const {
  std::vector<std::int64_t> starts;
  for (std::int64_t start = hop() - frame_size(); start < audio.samples; start += hop()) {
    starts.push_back(start);
  }
  return transform(audio, starts, bins(), {}, false, workers);
}

Spectrogram Stft::observe(AudioView audio, std::span<const std::int64_t> starts, int bins,
                          const Workers& workers, std::span<const int> delays) const {
  return transform(audio, starts, bins, delays, true, workers);
}

void Stft::synthesise(const Spectrogram& spectrogram, AudioSpan audio,
                      const Workers& workers) const {
  constexpr float kWindowPowerSum = 1.5F;  // of the kOverlap squared windows at any sample
  const ConstSamples window(window_.data(), frame_size());
  // The frames at the ends of each stretch are transformed twice.
  constexpr int kStretchHops = 96;
  const std::int64_t length = std::int64_t{kStretchHops} * hop();
  workers.for_each(static_cast<int>((audio.samples + length - 1) / length), [&](int index) {
    Fft fft = fft_;
    const ConstSamples frame(fft.samples(), frame_size());
    const AudioSpan stretch =
        audio.slice(index * length, std::min(length, audio.samples - index * length));
    silence(stretch);
    const int frames =
        std::min(kStretchHops + kOverlap - 1, spectrogram.rows() - index * kStretchHops);
    for (int t = 0; t < frames; ++t) {
      const std::int64_t start = std::int64_t{t + 1 - kOverlap} * hop();
      const auto [first, count] = Overlap(start, frame_size(), stretch.samples);
      for (int channel = 0; channel < audio.channels; ++channel) {
        fft.inverse(spectrogram, index * kStretchHops + t, channel);
        Samples(stretch[channel].data() + start + first, count) +=
            (frame * window * (1 / kWindowPowerSum)).segment(first, count);
      }
    }
  });
}

}  // namespace bsssep
