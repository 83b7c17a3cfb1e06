// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/scene.h"

#include <cmath>

#include "support/speech.h"

namespace bsssep::test {
namespace {

constexpr Point kTable = {2.8, 2.3, 1.2};  // off centre, so that no two seats sound alike

}  // namespace

double seat_degrees(int source, int sources) {
  // Two microphones on the x axis cannot tell a seat from its mirror image, so none is used twice.
  return 25 + (sources == 2 ? 110.0 : 360.0 / sources) * source;
}

Layout array_layout(int sources, int microphones, unsigned seed) {
  Layout layout{
      .room = {.seed = seed}, .microphones = ring(kTable, 0.045, microphones), .seats = {}};
  for (int s = 0; s < sources; ++s) {
    layout.seats.push_back(around(kTable, 1, seat_degrees(s, sources)));
  }
  return layout;
}

Layout close_layout(int sources, unsigned seed) {
  return {.room = {.seed = seed},
          .microphones = ring(kTable, 0.5, sources),
          .seats = ring(kTable, 0.75, sources)};
}

Scene record(const Layout& layout, const Channels& sources, int rate) {
  const std::size_t samples = sources.front().size();
  Scene scene{rate, Channels(layout.microphones.size(), Signal(samples)),
              std::vector<Channels>(sources.size())};
  for (std::size_t s = 0; s < sources.size(); ++s) {
    for (std::size_t m = 0; m < layout.microphones.size(); ++m) {
      scene.images[s].push_back(
          convolve(sources[s],
                   impulse_response(layout.room, layout.seats.at(s), layout.microphones[m], rate)));
      add(scene.mixture[m], scene.images[s][m]);
    }
  }
  const double noise_rms = rms(scene.mixture[0]) * std::pow(10, layout.noise_db / 20);
  unsigned seed = 1000 * layout.room.seed;
  for (Signal& channel : scene.mixture) {
    Signal noise = white_noise(samples, ++seed);
    scale(noise, noise_rms);
    add(channel, noise);
  }
  return scene;
}

Scene synthetic_scene(const Layout& layout, int rate, double seconds) {
  Channels sources(layout.seats.size());
  unsigned seed = 100 * layout.room.seed;
  for (Signal& source : sources) source = synthetic_speech(rate, seconds, ++seed);
  return record(layout, sources, rate);
}

Scene recorded_scene(const Layout& layout, double seconds) {
  Channels sources(layout.seats.size());
  int talker = 0;
  for (Signal& source : sources) source = recorded_speech(talker++, seconds);
  return record(layout, sources, kRecordedRate);
}

}  // namespace bsssep::test
