// SPDX-License-Identifier: LGPL-2.1-or-later
#include "picture.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

#include "stft/stft.h"

namespace bsssep::test {

void write_spectrograms(const std::filesystem::path& path, const Channels& signals) {
  constexpr int kWidth = 800;
  constexpr int kHeight = 120;
  constexpr int kGap = 8;
  constexpr float kRangeDb = 50;
  const Stft stft(512);
  float black = 0;  // the loudest point of the first signal
  std::string pixels;
  for (const Signal& signal : signals) {
    const Spectrogram spectrogram =
        stft.analyse({signal.data(), 1, std::ssize(signal), 0}, Workers(1));
    std::vector<float> powers;
    for (int bin = kHeight - 1; bin >= 0; --bin) {
      for (int t = 0; t < kWidth; ++t) powers.push_back(std::norm(spectrogram.get(bin, t, 0)));
    }
    if (black == 0) black = std::ranges::max(powers);
    for (const float power : powers) {
      const float lightness = std::clamp(-10 * std::log10(power / black) / kRangeDb, 0.F, 1.F);
      pixels += static_cast<char>(static_cast<int>(15 * lightness) * 17);  // 16 greys pack well
    }
    pixels.append(kGap * kWidth, static_cast<char>(255));
  }
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << pixels;
}

}  // namespace bsssep::test
