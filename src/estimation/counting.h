// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "estimation/survey.h"

namespace bsssep {

struct CountRange {
  int guess = 0;  // where to start; a right one saves time
  int most = 0;
  double seconds = 0;  // of audio
  float doubt = 1;     // scales the evidence that a source needs
};

// The survey with the most outputs that are all sources of their own. It has at least one.
Survey survey_and_count(const SparseBins& bins, const CountRange& range, const Workers& workers);

// False if a survey's only output is steady noise.
bool has_sources(const Survey& survey);

}  // namespace bsssep
