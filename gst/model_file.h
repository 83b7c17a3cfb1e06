// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <stdexcept>
#include <string>

#include "nmf/source_model.h"

// The file that bsslearn writes. docs/model-file.md has its layout.
namespace bsssep::gst {

// The text is for users: it names the file and the cause.
class ModelFileError : public std::runtime_error {
 public:
  enum class Access { kRead, kWrite };
  ModelFileError(Access access, const std::string& path, const std::string& cause);

  Access access;
};

// Throws ModelFileError. What it returns has been validated.
[[nodiscard]] SourceModel load_model(const std::string& path);
// Replaces the file at once, or throws ModelFileError and leaves it as it was.
void save_model(const SourceModel& model, const std::string& path);

}  // namespace bsssep::gst
