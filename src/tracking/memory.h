// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "core/audio.h"
#include "settings.h"

namespace bsssep {

// The audio to learn from: the newest, and enough older audio to keep each source known however
// long it is silent. It is kept as samples, so that the frame length is free to change, and in
// blocks, which are forgotten whole. "Positions" count the stream's samples and "offsets" the
// memory's.
class Memory {
 public:
  Memory(int microphones, int rate);

  [[nodiscard]] int block_size() const { return block_size_; }
  [[nodiscard]] AudioView audio() const { return audio_.view(); }
  [[nodiscard]] std::int64_t position_of(std::int64_t offset) const;
  // The offset of the first sample at or after `position`.
  [[nodiscard]] std::int64_t offset_of(std::int64_t position) const;

  [[nodiscard]] int until_block_end() const { return block_size_ - audio_.samples() % block_size_; }

  // Whole blocks x microphones, without any DC offset.
  [[nodiscard]] Eigen::ArrayXXf block_powers() const;

  // Whether the last second has kept one level, as noise does and speech does not.
  [[nodiscard]] bool is_idle() const;

  void reserve(std::int64_t samples) { audio_.reserve(samples); }
  // `audio` is no longer than until_block_end(). A block of digital silence is not kept.
  void append(AudioView audio, std::int64_t position);
  void forget_before(std::int64_t offset);
  // Forgets the middle of long, quiet stretches of one level. ICA weighs quiet frames most, and
  // would spend the filters on the noise.
  void forget_idle();
  // Forgets each block before `offset` unless a source is heard in it that later blocks have too
  // little of. heard(t, k) tells whether source k is heard at offset t * hop.
  void thin_out(std::int64_t offset, const Eigen::ArrayXX<bool>& heard, int hop);

 private:
  struct Block {
    std::int64_t position;                   // of its first sample
    std::array<float, kMaxChannels> powers;  // once it is whole
  };

  [[nodiscard]] Eigen::ArrayXf block_levels() const { return block_powers().rowwise().sum(); }
  void keep_blocks(const std::vector<bool>& keep);

  int rate_;
  int block_size_;
  Audio audio_;
  std::vector<Block> blocks_;
};

}  // namespace bsssep
