// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace bsssep {

// Memory aligned for any vector load. Large blocks ask for huge pages: faulting in a spectrogram
// 4 KiB at a time costs as much as computing it.
void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory) noexcept;

// Leaves new elements uninitialised unless a value is given.
template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class U>
  explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { free_aligned(memory); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  template <class U, class Value>
  void construct(U* place, Value&& value) {
    ::new (static_cast<void*>(place)) U(std::forward<Value>(value));
  }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;
using Floats = AlignedVector<float>;

constexpr int divide_up(int count, int step) { return (count + step - 1) / step; }
constexpr int round_up(int count, int step) { return divide_up(count, step) * step; }

}  // namespace bsssep
