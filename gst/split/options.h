// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace bsssep::split {

// The command line is wrong, as opposed to the files or the machine.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Options {
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path folder;
  std::filesystem::path chart;        // empty for none
  std::vector<std::string> settings;  // NAME=VALUE, for the element or one of its pads
  bool force = false;
};

// Exits after --help and --version.
[[nodiscard]] Options parse_options(int argc, char** argv);

}  // namespace bsssep::split
