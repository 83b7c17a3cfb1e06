// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/aligned.h"

#include <cstdlib>

#ifdef __linux__
#include <malloc.h>
#include <sys/mman.h>
#endif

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
#ifdef __linux__
  if (alignment == kHugePage) madvise(memory, rounded, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory) noexcept {
#ifdef __linux__
  // malloc would keep these pages, in holes that later blocks seldom fit.
  const std::size_t pages = malloc_usable_size(memory) / kHugePage;
  if (pages >= 4) madvise(memory, pages * kHugePage, MADV_DONTNEED);
#endif
  std::free(memory);
}

}  // namespace bsssep
