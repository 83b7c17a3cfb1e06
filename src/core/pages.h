// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstddef>

namespace bsssep {

// Advice to the system about memory. It changes only speed and resident size, and only on Linux.

void prefer_huge_pages(void* memory, std::size_t bytes);
void avoid_huge_pages(void* memory, std::size_t bytes);
// The contents are no longer needed: the whole pages among these bytes may become zero.
void release_pages(void* memory, std::size_t bytes);

}  // namespace bsssep
