#pragma once

#include <stdexcept>
#include <string>

#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {

/// Something in a kernel that has no normal form, or that cannot be printed.
class Obstacle : public std::runtime_error {
 public:
  Obstacle(const llvm::Instruction& where, const std::string& why)
      : std::runtime_error(place_of(where).text() + ": " + why),
        place(place_of(where)),
        cause(why) {}

  SourceLine place;
  std::string cause;
};

}  // namespace clyoke::compiler
