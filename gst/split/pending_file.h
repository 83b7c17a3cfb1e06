// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <filesystem>

namespace bsssep::split {

// A file that takes its name only once it is complete, and otherwise leaves nothing behind.
class PendingFile {
 public:
  // Throws if `path` exists and may not be overwritten, or if its folder cannot be written to.
  PendingFile(std::filesystem::path path, bool overwrite);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  // Where to write meanwhile.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  void commit() const;

 private:
  void check_vacant() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;
  bool overwrite_;
};

}  // namespace bsssep::split
