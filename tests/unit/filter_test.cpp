// SPDX-License-Identifier: LGPL-2.1-or-later

// The transforms and the filters, against their definitions.

#include <numbers>
#include <random>

#include "core/resampling.h"
#include "filter/convolver.h"
#include "filter/extrapolation.h"
#include "filter/fir_design.h"
#include "stft/stft.h"
#include "support/measure.h"
#include "unit/every_target.h"

namespace bsssep::test {
namespace {

using std::numbers::pi;
using Complex = std::complex<double>;

Audio random_audio(int channels, int samples, unsigned seed) {
  Audio audio(channels, samples);
  for (int c = 0; c < channels; ++c) {
    std::ranges::copy(white_noise(samples, seed + c), audio.span()[c].begin());
  }
  return audio;
}

// One bin of the DFT of `size` points, of a signal that begins at sample `first`.
Complex plain_dft(std::span<const float> signal, int first, int bin, int size) {
  Complex sum = 0;
  for (const double sample : signal)
    sum += sample * std::polar(1.0, -2 * pi * bin * first++ / size);
  return sum;
}

using Transforms = EveryTarget;
ON_EVERY_TARGET(Transforms);

TEST_P(Transforms, TheFftIsTheDftAndHasAnInverse) {
  for (const int size : {8, 30, 32, 34, 62, 96, 202, 512}) {
    const Signal signal = white_noise(size, size);
    Fft fft(size);
    ComplexBins spectra(fft.bins(), 2, 3);
    std::ranges::copy(signal, fft.samples());
    fft.forward(spectra, 1, 2);
    for (int bin = 0; bin < fft.bins(); ++bin) {
      ASSERT_LT(std::abs(Complex(spectra.get(bin, 1, 2)) - plain_dft(signal, 0, bin, size)), 1e-4)
          << "bin " << bin << " of " << size;
    }
    std::fill_n(fft.samples(), size, 0.F);
    fft.inverse(spectra, 1, 2);
    EXPECT_GT(sdr(signal, {fft.samples(), signal.size()}), 120) << size;
  }
}

TEST_P(Transforms, TheStftReconstructsEverySample) {
  for (const int frame_size : {64, 100, 1536}) {
    for (const int samples : {1, 63, 1000, 1536, 4099}) {
      const Stft stft(frame_size);
      const Audio input = random_audio(3, samples, 1);
      Audio output = random_audio(3, samples, 9);
      stft.synthesise(stft.analyse(input.view(), workers_), output.span(), workers_);
      for (int c = 0; c < 3; ++c) {
        EXPECT_GT(sdr(input.view()[c], output.view()[c]), 110) << frame_size << ", " << samples;
      }
    }
  }
}

TEST_P(Transforms, ASparseStftHasEveryFewBinsOfTheFullOne) {
  constexpr int kSize = 768;
  const Audio input = random_audio(2, 2000, 3);
  const std::array<std::int64_t, 3> starts = {-500, 600, 1700};
  const std::array delays = {0, 37};
  const Spectrogram full =
      Stft(kSize).observe(input.view(), starts, kSize / 2 + 1, workers_, delays);
  for (const int step : {2, 4}) {
    const Stft stft(kSize, step);
    const Spectrogram sparse = stft.observe(input.view(), starts, stft.bins(), workers_, delays);
    for (int i = 0; i < stft.bins() * 6; ++i) {
      const int bin = i / 6;
      EXPECT_LT(std::abs(sparse.get(bin, i % 3, i % 2) - full.get(bin * step, i % 3, i % 2)), 1e-3)
          << bin;
    }
  }
}

TEST(Resampling, GivesAToneBetweenItsSamples) {
  std::minstd_rand random(5);
  const auto draw = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 50; ++trial) {
    const double radians = draw(0.01, 0.8) * pi;
    const double start = draw(20, 80);
    const double step = 1 + draw(-250e-6, 250e-6);
    Signal tone(2200);
    for (int n = 0; n < std::ssize(tone); ++n) tone[n] = static_cast<float>(std::sin(radians * n));
    Signal wanted(2000);
    for (int n = 0; n < std::ssize(wanted); ++n)
      wanted[n] = static_cast<float>(std::sin(radians * (start + n * step)));
    Signal got(wanted.size());
    resample(tone, start, step, got);
    EXPECT_GT(sdr(wanted, got), 35) << trial;
  }
}

TEST(Extrapolation, GivesEachMicrophoneWhatAnotherHasJustHeard) {
  constexpr int kKnown = 4000;
  for (const int lag : {1, 4, 9}) {
    const Signal source = white_noise(kKnown + lag, lag);
    Audio audio(2, 2 * kKnown);
    std::copy_n(source.begin() + lag, kKnown, audio.span()[0].begin());
    std::copy_n(source.begin(), kKnown, audio.span()[1].begin());
    extrapolate(audio.span(), kKnown, 16000);
    EXPECT_GT(sdr(std::span(source).last(lag), audio.view()[1].subspan(kKnown, lag)), 20) << lag;
  }
}

TEST(Extrapolation, NeverRunsAway) {
  std::minstd_rand random(3);
  for (int trial = 0; trial < 60; ++trial) {
    // Tones that swell towards the end are the hardest.
    const int known = 1 + static_cast<int>(random() % 3000);
    const double radians = 1e-3 * static_cast<double>(random() % 3000);
    const double swell = 1e-4 * static_cast<double>(random() % 300);
    Audio audio(1 + trial % 5, known + 2000);
    for (int m = 0; m < audio.channels(); ++m) {
      for (int n = 0; n < known; ++n)
        audio.span()[m][n] =
            static_cast<float>(std::exp(swell * (n - known)) * std::sin(radians * n + m));
    }
    extrapolate(audio.span(), known, 16000);
    for (int m = 0; m < audio.channels(); ++m)
      EXPECT_TRUE(std::ranges::all_of(audio.view()[m], [](float x) { return std::abs(x) < 3; }))
          << trial;
  }
}

using Filters = EveryTarget;
ON_EVERY_TARGET(Filters);

constexpr int kRate = 8000;
constexpr int kFrameSize = 1024;
constexpr int kSamples = 3072;

// Random filters from two microphones to one channel, as taps and as the convolver takes them.
struct RandomFilters {
  RandomFilters(const Partitioning& partitioning, unsigned seed, const Workers& workers)
      : bank(1, 2, partitioning.lookahead, partitioning.lookahead + useful_lags(kFrameSize)) {
    bank.taps = random_audio(2, static_cast<int>(bank.taps.samples()), seed);
    routed = {partition_filters(bank, partitioning, workers), {0}};
  }

  // Sample n of the output, by the sum that defines convolution.
  [[nodiscard]] double at(AudioView input, int n) const {
    double sum = 0;
    for (int m = 0; m < 2; ++m) {
      const float* taps = bank.filter(0, m).data();
      const float* now = &input[m][n];
      const auto count = std::min<std::int64_t>(n + 1, bank.taps.samples());
      for (int i = 0; i < count; ++i) sum += taps[i] * now[-i];
    }
    return sum;
  }

  FirBank bank;
  RoutedFilters routed;
};

// Changes from `first` to `second` at sample `change`.
Audio run_convolver(const Partitioning& partitioning, AudioView input, const RoutedFilters& first,
                    const RoutedFilters& second, int change) {
  Convolver convolver(partitioning, input.channels, 1);
  Audio padded(input.channels, convolver.history());
  padded.append(input);
  const int block = partitioning.block();
  bsssep::silence(padded.extend(block));
  Audio output(1, input.samples + block);
  const Workers workers(2);
  for (int n = 0, count = 0; n < input.samples; n += count) {
    const bool fading = n >= change && n < change + partitioning.longest_block();
    // Batches of every size.
    count = block *
            std::min<int>(1 + n / block % partitioning.batch, divide_up(input.samples - n, block));
    convolver.process(padded.view().slice(n, convolver.history() + count),
                      n < change ? first : second, fading ? &first : nullptr,
                      output.span().slice(n, count), workers);
  }
  return output;
}

TEST_P(Filters, TheConvolverConvolvesWithinTheLatency) {
  constexpr int kLong = 16 * kSamples;
  const Audio input = random_audio(2, kLong, 1);
  for (const int latency : {16, 80, 333, 2000, 240000}) {
    const Partitioning partitioning(kRate, latency, kFrameSize);
    EXPECT_LE(partitioning.lookahead + partitioning.block() - 1, latency);
    const RandomFilters filters(partitioning, 3, workers_);
    const Audio output =
        run_convolver(partitioning, input.view(), filters.routed, filters.routed, kLong);
    for (int n = 0; n < kLong; n += 7) {
      ASSERT_NEAR(output.view()[0][n], filters.at(input.view(), n), 1e-3) << latency << ", " << n;
    }
  }
}

TEST_P(Filters, OneFilterFadesIntoTheNext) {
  const Audio input = random_audio(2, kSamples, 1);
  const Partitioning partitioning(kRate, 80, kFrameSize);
  const RandomFilters first(partitioning, 3, workers_);
  const RandomFilters second(partitioning, 5, workers_);
  const int length = partitioning.longest_block();
  const int change = 4 * length;
  const Audio output =
      run_convolver(partitioning, input.view(), first.routed, second.routed, change);
  for (int n = change - length; n < change + 2 * length; ++n) {
    const double from = first.at(input.view(), n);
    const double to = second.at(input.view(), n);
    const double progress = std::clamp(1.0 * (n - change) / length, 0.0, 1.0);
    // Any gentle curve will do.
    const double slack = progress * (1 - progress) + (progress < 1 ? 0.01 : 0);
    ASSERT_NEAR(output.view()[0][n], std::lerp(from, to, progress),
                slack * std::abs(to - from) + 1e-3)
        << n;
  }
}

// The response hears a source ahead of time at microphone 0, with echoes. Microphone 1 gets the
// same source sooner, which only the covariance tells.
struct EarlySource {
  static constexpr int kSize = 256;
  static constexpr int kBins = kSize / 2 + 1;
  static constexpr int kLead = 20;

  static Complex delay(int bin, int lag) { return std::polar(1.0, -2 * pi * bin * lag / kSize); }
  static Complex wanted(int bin) { return delay(bin, -kLead) + 0.5 * delay(bin, 3); }

  static FirBank design(int steps, const Workers& workers, const FirBank* earlier = nullptr) {
    FirTarget target{{kBins, 1, 2}, earlier};
    Covariance covariance{{kBins, 1, 2}, {kBins, 1, 1}};
    target.response.set_zero();
    covariance.components.set_zero();
    covariance.noise.set_zero();
    for (int bin = 0; bin < kBins; ++bin) {
      target.response.set(bin, 0, 0, std::complex<float>(wanted(bin)));
      covariance.components.set(bin, 0, 0, 1);
      covariance.components.set(bin, 0, 1, std::complex<float>(delay(bin, -kLead)));
    }
    return design_filters([&](int /*output*/) { return target; }, covariance,
                          {.outputs = 1, .lookahead = 4, .tail = kSize / 2, .steps = steps},
                          workers);
  }

  // The mean power of the error, for a source of unit power.
  static double error(const FirBank& bank) {
    double sum = 0;
    for (int bin = 0; bin < kBins; ++bin) {
      const auto gain = [&](int m) {
        return plain_dft(bank.filter(0, m), -bank.lookahead, bin, kSize);
      };
      sum += std::norm(gain(0) + gain(1) * delay(bin, -kLead) - wanted(bin));
    }
    return sum / kBins;
  }
};

TEST_P(Filters, TheFitBeatsCuttingOffTheTaps) {
  EXPECT_GT(EarlySource::error(EarlySource::design(0, workers_)), 0.9);
  const FirBank fitted = EarlySource::design(10, workers_);
  ASSERT_LE(fitted.lookahead, 4);
  EXPECT_LT(EarlySource::error(fitted), 0.01);
}

TEST_P(Filters, EarlierFiltersSaveStepsAndWrongOnesDoNoHarm) {
  const FirBank right = EarlySource::design(10, workers_);
  EXPECT_LT(EarlySource::error(EarlySource::design(1, workers_, &right)), 0.01);
  FirBank wrong(1, 2, 30, 50);
  wrong.taps = random_audio(2, 50, 7);
  EXPECT_LT(EarlySource::error(EarlySource::design(10, workers_, &wrong)), 0.01);
}

}  // namespace
}  // namespace bsssep::test
