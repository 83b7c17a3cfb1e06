// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/pages.h"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#endif

namespace bsssep {

#ifdef __linux__
namespace {

void advise(void* memory, std::size_t bytes, int advice) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, bytes) != nullptr)
    madvise(memory, bytes / page * page, advice);
}

}  // namespace

void prefer_huge_pages(void* memory, std::size_t bytes) { advise(memory, bytes, MADV_HUGEPAGE); }
void avoid_huge_pages(void* memory, std::size_t bytes) { advise(memory, bytes, MADV_NOHUGEPAGE); }
void release_pages(void* memory, std::size_t bytes) { advise(memory, bytes, MADV_DONTNEED); }
#else
void prefer_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}
void avoid_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}
void release_pages(void* /*memory*/, std::size_t /*bytes*/) {}
#endif

}  // namespace bsssep
