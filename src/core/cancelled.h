// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <exception>

namespace bsssep {

// Unwinds a solve whose result nobody wants any more.
class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "cancelled"; }
};

}  // namespace bsssep
