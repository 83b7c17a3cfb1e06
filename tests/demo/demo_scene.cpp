// SPDX-License-Identifier: LGPL-2.1-or-later

// The two ends of ./dev demo: makes the mixture, and scores and draws what the pipeline made of it.

#include <cstdio>
#include <exception>
#include <string>

#include "picture.h"
#include "support/measure.h"
#include "support/wav.h"

namespace bsssep::test {
namespace {

constexpr int kTalkers = 3;
constexpr int kMicrophones = 4;
constexpr double kSeconds = 20;

void print_score(const Scene& scene, const std::filesystem::path& folder) {
  const auto file = [&](int output) {
    return folder / ("source-" + std::to_string(output) + ".wav");
  };
  Channels outputs(kTalkers);
  for (int k = 0; k < kTalkers; ++k) outputs[k] = read_wav(file(k)).channels.at(0);
  const Score result = score(scene, outputs);
  std::printf("talker  SDR before  SDR after  file\n");
  for (int s = 0; s < kTalkers; ++s) {
    std::printf("%6d  %7.1f dB  %6.1f dB  %s\n", s, unseparated_sdr(scene, s), result.sdrs[s],
                file(result.outputs[s]).c_str());
  }
  outputs.insert(outputs.begin(), scene.mixture[0]);
  write_spectrograms(folder / "spectrograms.gray", outputs);
}

int run(const std::string& action, const std::filesystem::path& folder) {
  const Layout layout = array_layout(kTalkers, kMicrophones);
  const Scene scene = recorded_scene(layout, kSeconds);
  if (action == "score") {
    print_score(scene, folder);
  } else {
    write_wav(folder / "mixture.wav", {scene.rate, scene.mixture});
    std::printf("%d talkers at once, %d microphones on a 9 cm ring, %.1f s of reverberation\n",
                kTalkers, kMicrophones, layout.room.reverberation_seconds);
  }
  return 0;
}

}  // namespace
}  // namespace bsssep::test

int main(int argc, char** argv) try {
  if (argc == 3) return bsssep::test::run(argv[1], argv[2]);
  std::fputs("usage: demo-scene record|score FOLDER\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo-scene: %s\n", error.what());
  return 1;
}
