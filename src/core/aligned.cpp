// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/aligned.h"

#include <cstdlib>

#ifdef __linux__
#include <malloc.h>
#endif

#include "core/pages.h"

namespace bsssep {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  const std::size_t alignment = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
  const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, rounded);
  if (memory == nullptr) throw std::bad_alloc();
  if (alignment == kHugePage) prefer_huge_pages(memory, rounded);
  return memory;
}

void free_aligned(void* memory) noexcept {
#ifdef __linux__
  // malloc would keep these pages, in holes that later blocks seldom fit.
  const std::size_t bytes = malloc_usable_size(memory);
  if (bytes >= 2 * kHugePage) release_pages(memory, bytes);
#endif
  std::free(memory);
}

}  // namespace bsssep
