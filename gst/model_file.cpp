// SPDX-License-Identifier: LGPL-2.1-or-later

#include "model_file.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <limits>
#include <vector>

#include "handles.h"

namespace bsssep::gst {
namespace {

using Variant = Handle<GVariant, g_variant_unref>;

constexpr guint64 kMagic = 0x4C45444F4D535342;  // "BSSMODEL" in little-endian order
constexpr guint32 kVersion = 1;
// Magic, version, components, bins, hertz between bins; then the patterns.
constexpr const char* kHeaderType = "(tuuud)";
constexpr const char* kFileType = "(tuuudad)";
constexpr gsize kHeaderBytes = 32;
constexpr gsize kMostBytes =
    kHeaderBytes + sizeof(double) * SourceModel::kMaxComponents * SourceModel::kMaxBins;

// Converts between the file's byte order and the machine's.
Variant little_endian(GVariant* floating) {
  Variant value(g_variant_ref_sink(floating));
  if constexpr (std::endian::native == std::endian::big)
    value.reset(g_variant_byteswap(value.get()));
  return value;
}

// `bytes` must outlive the result. GVariant gives zeros for whatever does not fit the type.
Variant view_as(const char* type, const char* bytes, gsize size) {
  return little_endian(
      g_variant_new_from_data(G_VARIANT_TYPE(type), bytes, size, FALSE, nullptr, nullptr));
}

// Throws std::invalid_argument with the cause, as do the next two.
void require(bool holds, const std::string& cause) {
  if (!holds) throw std::invalid_argument(cause);
}

String read_bytes(const std::string& path, gsize& size) {
  std::error_code fault;
  const auto status = std::filesystem::status(path, fault);
  require(!fault, fault.message());
  require(std::filesystem::is_regular_file(status), "it is not a regular file");
  require(
      std::filesystem::file_size(path, fault) <= kMostBytes,
      "it is larger than any model, which has at most " + std::to_string(kMostBytes) + " bytes");
  gchar* bytes = nullptr;
  GError* failure = nullptr;
  if (!g_file_get_contents(path.c_str(), &bytes, &size, &failure)) {
    throw std::invalid_argument(Error(failure)->message);
  }
  return String(bytes);
}

SourceModel unpack(const char* bytes, gsize size) {
  require(size > 0, "it is empty");
  require(g_variant_get_uint64(view_as("t", bytes, std::min(size, sizeof kMagic)).get()) == kMagic,
          "it is not a model file. Make one with bsslearn");
  require(size >= kHeaderBytes, "it is cut off within its header");
  guint32 version = 0;
  guint32 components = 0;
  guint32 bins = 0;
  SourceModel model;
  g_variant_get(view_as(kHeaderType, bytes, kHeaderBytes).get(), kHeaderType, nullptr, &version,
                &components, &bins, &model.bin_hertz);
  require(version <= kVersion, "its format, version " + std::to_string(version) +
                                   ", is newer than this bsssep, which reads version " +
                                   std::to_string(kVersion) + ". Upgrade, or learn it again");
  require(version > 0 && components <= SourceModel::kMaxComponents && bins <= SourceModel::kMaxBins,
          "its header is damaged");
  const gsize expected = kHeaderBytes + sizeof(double) * components * bins;
  require(size == expected, std::string(size < expected ? "it is cut off" : "it is too long") +
                                ": it has " + std::to_string(size) + " bytes and should have " +
                                std::to_string(expected));

  const Variant file = view_as(kFileType, bytes, size);
  const Variant patterns(
      g_variant_get_child_value(file.get(), g_variant_n_children(file.get()) - 1));
  gsize count = 0;
  const auto* powers =
      static_cast<const double*>(g_variant_get_fixed_array(patterns.get(), &count, sizeof(double)));
  model.components = static_cast<int>(components);
  for (const double power : std::span(powers, count)) {
    model.patterns.push_back(std::abs(power) <= std::numeric_limits<float>::max()
                                 ? static_cast<float>(power)
                                 : std::numeric_limits<float>::infinity());
  }
  model.validate();
  return model;
}

}  // namespace

ModelFileError::ModelFileError(Access access, const std::string& path, const std::string& cause)
    : std::runtime_error(std::string(access == Access::kRead ? "Cannot use" : "Cannot write") +
                         " the model \"" + String(g_filename_display_name(path.c_str())).get() +
                         "\": " + cause + "."),
      access(access) {}

SourceModel load_model(const std::string& path) {
  try {
    gsize size = 0;
    const String bytes = read_bytes(path, size);
    return unpack(bytes.get(), size);
  } catch (const std::invalid_argument& fault) {
    throw ModelFileError(ModelFileError::Access::kRead, path, fault.what());
  }
}

void save_model(const SourceModel& model, const std::string& path) {
  const std::vector<double> powers(model.patterns.begin(), model.patterns.end());
  const Variant file = little_endian(
      g_variant_new("(tuuud@ad)", kMagic, kVersion, model.components, model.bins(), model.bin_hertz,
                    g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, powers.data(), powers.size(),
                                              sizeof(double))));
  // The rename that makes writing atomic would replace a device or a pipe, too.
  if (g_file_test(path.c_str(), G_FILE_TEST_EXISTS) &&
      !g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR)) {
    throw ModelFileError(ModelFileError::Access::kWrite, path, "it is not a regular file");
  }
  GError* failure = nullptr;
  if (!g_file_set_contents(path.c_str(), static_cast<const gchar*>(g_variant_get_data(file.get())),
                           static_cast<gssize>(g_variant_get_size(file.get())), &failure)) {
    throw ModelFileError(ModelFileError::Access::kWrite, path, Error(failure)->message);
  }
}

}  // namespace bsssep::gst
