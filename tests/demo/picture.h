// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <filesystem>

#include "support/signals.h"

namespace bsssep::test {

// Writes the spectrograms of the start of `signals`, one above the other, as 8-bit grey pixels in
// rows of 800. Each is 120 rows high, up to 3.7 kHz at 16 kHz, with 8 white rows below it.
void write_spectrograms(const std::filesystem::path& path, const Channels& signals);

}  // namespace bsssep::test
