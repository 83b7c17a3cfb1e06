// SPDX-License-Identifier: LGPL-2.1-or-later

#include "pending_file.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace bsssep::split {

PendingFile::PendingFile(std::filesystem::path path, bool overwrite)
    : path_(std::move(path)), overwrite_(overwrite) {
  check_vacant();
  std::string draft = path_.parent_path() / "bsssep-XXXXXX.part";
  const int descriptor = g_mkstemp_full(draft.data(), O_WRONLY, 0666);
  if (descriptor < 0) {
    throw std::system_error(errno, std::generic_category(), "Cannot write " + path_.string());
  }
  g_close(descriptor, nullptr);
  draft_ = draft;
}

PendingFile::~PendingFile() { g_remove(draft_.c_str()); }

void PendingFile::commit() const {
  check_vacant();
  std::filesystem::rename(draft_, path_);
}

void PendingFile::check_vacant() const {
  const std::filesystem::file_status status = std::filesystem::symlink_status(path_);
  if (!std::filesystem::exists(status)) return;
  // The rename would replace a device, a pipe or a link, and not write to it.
  if (!std::filesystem::is_regular_file(status)) {
    throw std::runtime_error(path_.string() + " is not a regular file. Write somewhere else.");
  }
  if (!overwrite_)
    throw std::runtime_error(path_.string() + " exists. Use --force to overwrite it.");
}

}  // namespace bsssep::split
