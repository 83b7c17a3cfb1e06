// SPDX-License-Identifier: LGPL-2.1-or-later

// Gives scripts a recording of synthetic talkers, and scores what they make of it.

#include <cstdio>
#include <exception>
#include <string>

#include "support/measure.h"
#include "support/wav.h"

namespace bsssep::test {
namespace {

constexpr unsigned kSeed = 7;  // which no test of the library uses

// The files may be longer than the scene, if it was played several times. Their ends are scored.
double mean_sdr(const Scene& scene, std::span<const std::string> files) {
  const auto samples = std::ssize(scene.mixture[0]);
  Channels outputs;
  for (const std::string& file : files) {
    const Signal output = read_wav(file).channels.at(0);
    if (std::ssize(output) < samples) throw std::runtime_error(file + " is too short");
    outputs.emplace_back(output.end() - samples, output.end());
  }
  // A source that was not found scores as silence.
  outputs.resize(std::max(outputs.size(), scene.images.size()), Signal(samples));
  return score(scene, outputs).mean;
}

void run(const std::vector<std::string>& words) {
  const Scene scene = synthetic_scene(array_layout(std::stoi(words[2]), std::stoi(words[3]), kSeed),
                                      std::stoi(words[4]), std::stod(words[5]));
  if (words[1] == "score") {
    std::printf("%.1f\n", mean_sdr(scene, std::span(words).subspan(6)));
  } else {
    write_wav(words.at(6), {scene.rate, scene.mixture});
  }
}

}  // namespace
}  // namespace bsssep::test

int main(int argc, char** argv) try {
  if (argc < 6)
    throw std::runtime_error("give record|score SOURCES MICROPHONES RATE SECONDS FILE...");
  bsssep::test::run({argv, argv + argc});
} catch (const std::exception& failure) {
  std::fprintf(stderr, "scene-tool: %s\n", failure.what());
  return 1;
}
