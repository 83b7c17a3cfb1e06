// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/wav.h"

#include <bit>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string_view>

namespace bsssep::test {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Chunk {
  char id[4];
  std::uint32_t bytes;
};

struct Format {
  std::uint16_t tag;
  std::uint16_t channels;
  std::uint32_t rate;
  std::uint32_t bytes_per_second;
  std::uint16_t frame_bytes;
  std::uint16_t bits;
};

template <typename T>
std::vector<T> get(std::istream& file, std::size_t count = 1) {
  std::vector<T> values(count);
  file.read(reinterpret_cast<char*>(values.data()), count * sizeof(T));
  return values;
}

template <typename T>
void put(std::ostream& file, const T& first, std::size_t count = 1) {
  file.write(reinterpret_cast<const char*>(&first), count * sizeof(T));
}

Signal read_samples(std::istream& file, int bits, std::size_t bytes) {
  if (bits == 32) return get<float>(file, bytes / 4);
  const std::vector<std::int16_t> integers = get<std::int16_t>(file, bytes / 2);
  Signal samples(integers.begin(), integers.end());
  scale(samples, 1.0 / 32768);
  return samples;
}

}  // namespace

Wav read_wav(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.ignore(12);  // "RIFF", size, "WAVE"
  Format format{};
  while (file) {
    const Chunk chunk = get<Chunk>(file)[0];
    const std::string_view id(chunk.id, 4);
    if (id == "data" && (format.bits == 16 || format.bits == 32)) {
      return {static_cast<int>(format.rate),
              deinterleave(read_samples(file, format.bits, chunk.bytes), format.channels)};
    }
    const std::streamoff next = file.tellg() + std::streamoff{chunk.bytes + chunk.bytes % 2};
    if (id == "fmt ") format = get<Format>(file)[0];
    file.seekg(next);
  }
  throw std::runtime_error("Cannot read " + path.string() + " as a WAV file.");
}

void write_wav(const std::filesystem::path& path, const Wav& wav) {
  constexpr std::uint16_t kFloatTag = 3;
  const Signal samples = interleave(wav.channels);
  const auto bytes = static_cast<std::uint32_t>(samples.size() * sizeof(float));
  const auto channels = static_cast<std::uint16_t>(wav.channels.size());
  const auto frame_bytes = static_cast<std::uint16_t>(channels * sizeof(float));
  const auto rate = static_cast<std::uint32_t>(wav.rate);

  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  put(file, Chunk{{'R', 'I', 'F', 'F'}, 36 + bytes});
  file << "WAVE";
  put(file, Chunk{{'f', 'm', 't', ' '}, sizeof(Format)});
  put(file, Format{kFloatTag, channels, rate, rate * frame_bytes, frame_bytes, 32});
  put(file, Chunk{{'d', 'a', 't', 'a'}, bytes});
  put(file, samples.front(), samples.size());
}

}  // namespace bsssep::test
