// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <memory>
#include <vector>

#include "filter/convolver.h"
#include "output_queue.h"

namespace bsssep {

// What a signal is made of when it cannot be separated: one microphone, scaled.
struct Passage {
  int microphone = 0;
  float gain = 1;
  float error = 0;  // of the separated signal, as a share of the power; 0 leaves it linear
};

// An estimate, ready to be played.
struct Rendition {
  RoutedFilters filters;          // to channels of the OutputQueue; the other channels are silent
  std::vector<Passage> passages;  // for each of those channels
  std::shared_ptr<const Reports> reports;
};

}  // namespace bsssep
