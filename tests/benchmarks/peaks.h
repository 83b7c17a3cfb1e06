// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>

namespace bsssep::test {

// Keeps the arithmetic units full for a moment. Returns the floating-point operations done.
double multiply_and_add();

// Reads `floats`, a multiple of 64, as fast as they come.
void read_through(std::span<const float> floats);

}  // namespace bsssep::test
