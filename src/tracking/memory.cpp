// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/memory.h"

#include <algorithm>

#include "core/eigen_maps.h"

namespace bsssep {
namespace {

// Seconds to keep of each source. Learning gains little from more, and costs in proportion to the
// samples of all sources and microphones together.
double seconds_to_keep(int rate, int microphones, int sources) {
  constexpr double kTotalSeconds = 36;
  constexpr double kTotalSamples = 3.5e6;
  return std::clamp(std::min(kTotalSeconds, kTotalSamples / rate / microphones) / sources, 6.0,
                    20.0);
}

constexpr int kBlocksPerSecond = 8;

bool is_steady(const Eigen::ArrayXf& levels) { return levels.maxCoeff() < 3 * levels.minCoeff(); }

}  // namespace

Memory::Memory(int microphones, int rate)
    : rate_(rate), block_size_(rate / kBlocksPerSecond), audio_(microphones) {}

std::int64_t Memory::position_of(std::int64_t offset) const {
  return blocks_[offset / block_size_].position + offset % block_size_;
}

std::int64_t Memory::offset_of(std::int64_t position) const {
  const auto block =
      std::ranges::upper_bound(blocks_, position - block_size_, {}, &Block::position);
  if (block == blocks_.end()) return audio_.samples();
  const std::int64_t within = std::max<std::int64_t>(position - block->position, 0);
  return std::min((block - blocks_.begin()) * block_size_ + within, audio_.samples());
}

Eigen::ArrayXXf Memory::block_powers() const {
  Eigen::ArrayXXf powers(audio_.samples() / block_size_, audio_.channels());
  for (int block = 0; block < powers.rows(); ++block) {
    powers.row(block) = Eigen::ArrayXf::Map(blocks_[block].powers.data(), powers.cols());
  }
  return powers;
}

void Memory::append(AudioView audio, std::int64_t position) {
  if (audio_.samples() % block_size_ == 0) blocks_.push_back({position, {}});
  audio_.append(audio);
  if (audio_.samples() % block_size_ != 0) return;
  auto& powers = blocks_.back().powers;
  for (int m = 0; m < audio.channels; ++m) {
    const auto samples = as_array(audio_.view()[m].last(block_size_));
    powers[m] = (samples - samples.mean()).square().mean();
  }
  if (std::ranges::max(powers) > 0) return;
  audio_.drop_back(block_size_);
  blocks_.pop_back();
}

void Memory::forget_before(std::int64_t offset) {
  const std::int64_t blocks = offset / block_size_;
  audio_.drop_front(blocks * block_size_);
  blocks_.erase(blocks_.begin(), blocks_.begin() + blocks);
}

bool Memory::is_idle() const {
  const Eigen::ArrayXf levels = block_levels();
  return levels.size() >= kBlocksPerSecond && is_steady(levels.tail(kBlocksPerSecond));
}

void Memory::forget_idle() {
  constexpr int kReach = kBlocksPerSecond * 3 / 4;
  constexpr float kQuiet = 0.1F;  // of the loudest block
  const Eigen::ArrayXf levels = block_levels();
  std::vector<bool> keep(blocks_.size(), true);
  for (int block = kReach; block + kReach < levels.size(); ++block) {
    keep[block] = levels[block] > kQuiet * levels.maxCoeff() ||
                  !is_steady(levels.segment(block - kReach, 2 * kReach + 1));
  }
  keep_blocks(keep);
}

void Memory::thin_out(std::int64_t offset, const Eigen::ArrayXX<bool>& heard, int hop) {
  const double seconds = seconds_to_keep(rate_, audio_.channels(), static_cast<int>(heard.cols()));
  const auto enough = static_cast<int>(seconds * rate_ / block_size_);
  Eigen::ArrayXi kept = Eigen::ArrayXi::Zero(heard.cols());
  std::vector<bool> keep(blocks_.size(), true);
  for (std::int64_t block = std::ssize(blocks_) - 1; block >= 0; --block) {
    const std::int64_t frame = (block * block_size_ + (block_size_ + hop) / 2) / hop;
    const auto here = heard.row(std::min<std::int64_t>(frame, heard.rows() - 1)).transpose();
    keep[block] = (block + 1) * block_size_ > offset || (here && kept < enough).any();
    if (keep[block] && frame < heard.rows()) kept += here.cast<int>();
  }
  keep_blocks(keep);
}

void Memory::keep_blocks(const std::vector<bool>& keep) {
  std::int64_t end = 0;
  std::size_t count = 0;
  for (std::size_t block = 0; block < keep.size(); ++block) {
    if (!keep[block]) continue;
    const auto start = static_cast<std::int64_t>(block) * block_size_;
    const std::int64_t size = std::min<std::int64_t>(block_size_, audio_.samples() - start);
    if (start != end) copy(audio_.view().slice(start, size), audio_.span().slice(end, size));
    end += size;
    blocks_[count++] = blocks_[block];
  }
  audio_.drop_back(audio_.samples() - end);
  blocks_.resize(count);
}

}  // namespace bsssep
