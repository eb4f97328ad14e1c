#pragma once

#include <string>
#include <string_view>

#include "job/plan.h"

namespace clyoke::job {

bool accepts_file(const Buffer& buffer);

/// Applies `NAME=FILE`.
void name_file(Buffer& buffer, const std::string& file);

/// Applies `FILE...` and the tables' defaults, and checks that no buffer is left without a file.
void feed_files(Plan& plan);

/// `alternative` ends the message.
[[noreturn]] void refuse_for_lack_of_file(const Buffer& buffer, std::string_view alternative);

}  // namespace clyoke::job
