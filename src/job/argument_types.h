#pragma once

#include <string>
#include <vector>

#include "job/binding.h"

namespace clyoke::job {

/// Why `argument` cannot point to that part of `buffer`, or nothing if it can.
std::string pointer_mismatch(const ArgumentSignature& argument, const Buffer& buffer, Part part);

/// Places `fields` in `argument` as C would. Throws, after `place`, if they do not fill it exactly.
std::vector<ValueArgument::Field> lay_out(const Fields& fields, const ArgumentSignature& argument,
                                          const Scope& scope, const std::string& place);

}  // namespace clyoke::job
