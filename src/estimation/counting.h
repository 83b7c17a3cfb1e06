// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "estimation/survey.h"

namespace bsssep {

struct CountRange {
  int guess = 0;  // where to start; a right one saves time
  int most = 0;
  double seconds = 0;  // of audio
  // Less evidence will do if the user has said that there are `most`, or there has been sound from
  // somewhere new.
  bool promised = false;
  bool newcomer = false;
};

// The survey with the most outputs that are all sources of their own. It has at least one.
Survey survey_and_count(const SparseBins& bins, const CountRange& range, const Workers& workers);

// False if a survey's only output is steady noise.
bool has_sources(const Survey& survey);

}  // namespace bsssep
