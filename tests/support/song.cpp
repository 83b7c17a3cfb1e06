// SPDX-License-Identifier: LGPL-2.1-or-later
#include "support/song.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "support/speech.h"

namespace bsssep::test {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

struct Partial {
  double hertz;
  double amplitude;
  double phase;
};

// The partials of one of an instrument's notes.
std::vector<Partial> note(int instrument, unsigned pitch) {
  constexpr std::array<double, 5> kScale = {1, 9. / 8, 5. / 4, 3. / 2, 5. / 3};
  std::vector<Partial> partials;
  if (instrument == kDrums) {  // dense enough to be noise: a low drum and a high one
    std::minstd_rand engine(pitch + 1);
    const auto draw = [&] { return static_cast<double>(engine()) / std::minstd_rand::modulus; };
    const double top = pitch % 2 == 0 ? 700 : 3800;
    for (int i = 0; i < 80; ++i)
      partials.push_back({top * (0.1 + 0.9 * draw()), 0.3, kTurn * draw()});
    return partials;
  }
  const double fundamental = (instrument == kVoice ? 233 : 131) * kScale[pitch % kScale.size()];
  for (int k = 1; k * fundamental < 3500; ++k) {
    partials.push_back({k * fundamental, std::pow(k, instrument == kVoice ? -0.7 : -1.2), 0});
  }
  return partials;
}

}  // namespace

Signal stem(int instrument, int rate, double seconds, unsigned take) {
  constexpr std::array kNoteSeconds = {0.43, 0.25, 0.61};
  constexpr std::array kDecayPerSecond = {0.5, 16.0, 3.0};
  std::minstd_rand engine(1 + 3 * take + instrument);
  Signal signal(static_cast<std::size_t>(seconds * rate));
  const double length = kNoteSeconds.at(instrument);
  for (int index = 0; index * length < seconds; ++index) {
    const auto first = static_cast<std::size_t>(index * length * rate);
    const auto end = std::min(signal.size(), static_cast<std::size_t>((index + 1) * length * rate));
    for (const Partial& partial : note(instrument, engine() / 7 % 10)) {
      for (std::size_t n = first; n < end; ++n) {
        const double time = static_cast<double>(n - first) / rate;
        const double edges = std::min({1.0, time / 0.01, (length - time) / 0.03});
        signal[n] += static_cast<float>(partial.amplitude * edges *
                                        std::exp(-kDecayPerSecond.at(instrument) * time) *
                                        std::sin(kTurn * partial.hertz * time + partial.phase));
      }
    }
  }
  scale(signal, kSpeechRms / rms(signal));
  return signal;
}

Scene panned_song(int rate, double seconds, unsigned take, const std::vector<double>& degrees) {
  Scene song{rate, Channels(2, Signal(static_cast<std::size_t>(seconds * rate))), {}};
  for (const int instrument : {kVoice, kDrums, kKeys}) {
    Channels image(2, stem(instrument, rate, seconds, take));
    scale(image[0], std::cos(kTurn * degrees.at(instrument) / 360));
    scale(image[1], std::sin(kTurn * degrees.at(instrument) / 360));
    for (int side = 0; side < 2; ++side) add(song.mixture[side], image[side]);
    song.images.push_back(std::move(image));
  }
  return song;
}

}  // namespace bsssep::test
