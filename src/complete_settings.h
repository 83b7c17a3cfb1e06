// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "settings.h"

namespace bsssep {

// The same settings with `microphones` spelled out. Throws SettingsError if they cannot work.
Settings complete_settings(Settings settings);

// The rest are for complete settings.

// Outputs that can carry a source.
int output_count(const Settings& settings);
// Microphones at which each source is given: all for Output::kImage, else one.
int image_count(const Settings& settings);
// The index among the microphones of an input channel; the first if it is not one of them.
int microphone_of(const Settings& settings, int channel);
// Whether no linear filter can do the job: there are models, or more sources than microphones.
bool needs_nmf(const Settings& settings);
// The latency that the NMF-EM asked for needs; 0 if it may be left out.
double least_nmf_seconds(const Settings& settings);
// Whether ICA's own result is improved upon; the paper's methods are left as they are.
bool refines_bins(const Settings& settings);
// The longest STFT frame that may be used.
int frame_size_limit(const Settings& settings);

}  // namespace bsssep
