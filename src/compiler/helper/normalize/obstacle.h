#pragma once

#include <stdexcept>
#include <string>

#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {

/// Something in a kernel that has no normal form, or that cannot be printed.
class Obstacle : public std::runtime_error {
 public:
  Obstacle(const llvm::Instruction& where, const std::string& cause)
      : std::runtime_error(place_of(where).text() + ": " + cause) {}
};

}  // namespace clyoke::compiler
