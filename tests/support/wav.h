// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <filesystem>

#include "support/signals.h"

namespace bsssep::test {

struct Wav {
  int rate = 0;
  Channels channels;
};

// Reads 16-bit integer or 32-bit float samples. Throws std::runtime_error.
[[nodiscard]] Wav read_wav(const std::filesystem::path& path);
// Writes 32-bit float samples, with no channel mask.
void write_wav(const std::filesystem::path& path, const Wav& wav);

}  // namespace bsssep::test
