// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/speech.h"

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <set>

#include "support/wav.h"

namespace bsssep::test {
namespace {

using std::numbers::pi;

// A two-pole resonance with a peak gain near 1.
Signal resonate(const Signal& input, int rate, double hertz, double bandwidth) {
  const double radius = std::exp(-pi * bandwidth / rate);
  const double angle = 2 * pi * hertz / rate;
  const double gain = (1 - radius * radius) * std::sin(angle);
  const double feedback = 2 * radius * std::cos(angle);
  Signal output(input.size());
  double last = 0;
  double before = 0;
  for (std::size_t n = 0; n < input.size(); ++n) {
    output[n] = static_cast<float>(gain * input[n] + feedback * last - radius * radius * before);
    before = last;
    last = output[n];
  }
  return output;
}

class Talker {
 public:
  Talker(int rate, unsigned seed) : rate_(rate), random_(seed), pitch_(between(90, 230)) {}

  Signal syllable() {
    const Signal source = excitation();
    Signal sound = source;
    scale(sound, 0.03);  // some energy in every band
    for (const double formant : {between(300, 850), between(900, 2200), between(2300, 3600)}) {
      add(sound, resonate(source, rate_, formant, between(80, 200)));
    }
    const double gain = between(0.3, 1) / rms(sound);
    for (std::size_t n = 0; n < sound.size(); ++n) {
      sound[n] *= gain * std::sin(pi * static_cast<double>(n) / static_cast<double>(sound.size()));
    }
    return sound;
  }

  std::size_t pause() {
    return samples(between(0, 1) < 0.2 ? between(0.25, 0.6) : between(0.01, 0.08));
  }

 private:
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  [[nodiscard]] std::size_t samples(double seconds) const { return std::lround(seconds * rate_); }

  // Noise, or a breathy train of pulses whose pitch glides.
  Signal excitation() {
    const std::size_t length = samples(between(0.1, 0.3));
    Signal source = white_noise(length, random_());
    if (between(0, 1) < 0.2) return source;
    scale(source, 0.03);
    const double from = pitch_ * between(0.8, 1.25);
    const double to = pitch_ * between(0.8, 1.25);
    double phase = 0;
    for (std::size_t n = 0; n < length; ++n) {
      phase += std::lerp(from, to, static_cast<double>(n) / static_cast<double>(length)) / rate_;
      if (phase >= 1) {
        source[n] += 1;
        phase -= 1;
      }
    }
    return source;
  }

  int rate_;
  std::mt19937 random_;
  double pitch_;  // Hz
};

// Cuts to length, takes out the offset and rumble that no voice has, and sets the level.
Signal finish(Signal speech, int rate, std::size_t samples) {
  constexpr double kRumbleHz = 40;
  speech.resize(samples);
  for (int pass = 0; pass < 2; ++pass) {
    double rumble = 0;
    for (float& sample : speech) {
      sample -= rumble;
      rumble += sample * 2 * pi * kRumbleHz / rate;
    }
  }
  scale(speech, kSpeechRms / rms(speech));
  return speech;
}

std::set<std::filesystem::path> recordings(int talker) {
  constexpr std::array<const char*, kRecordedTalkers> kPlaces = {
      "/usr/share/pocketsphinx/test/data/librivox", "/usr/share/codec2/raw/speech_orig_16k.wav",
      "/usr/share/pocketsphinx/test/data/cards"};
  const std::filesystem::path place = kPlaces.at(talker);
  if (place.has_extension()) return {place};
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(place)) {
    if (entry.path().extension() == ".wav") files.insert(entry.path());
  }
  return files;
}

}  // namespace

Signal synthetic_speech(int rate, double seconds, unsigned seed) {
  const std::size_t samples = std::lround(seconds * rate);
  Talker talker(rate, seed);
  Signal speech;
  while (speech.size() < samples) {
    const Signal syllable = talker.syllable();
    speech.insert(speech.end(), syllable.begin(), syllable.end());
    speech.resize(speech.size() + talker.pause());
  }
  return finish(std::move(speech), rate, samples);
}

Signal recorded_speech(int talker, double seconds) {
  const std::size_t samples = std::lround(seconds * kRecordedRate);
  Signal speech;
  while (speech.size() < samples) {
    for (const std::filesystem::path& file : recordings(talker)) {
      const Wav wav = read_wav(file);
      speech.insert(speech.end(), wav.channels[0].begin(), wav.channels[0].end());
    }
  }
  return finish(std::move(speech), kRecordedRate, samples);
}

}  // namespace bsssep::test
