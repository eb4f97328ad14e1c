#pragma once

#include <vector>

#include "analyze/answers.h"
#include "analyze/workload.h"

namespace clyoke::analyze {

/// Reads known answers from files such as `-o` would write. They come in the order and the types of
/// `like`, with nothing for an answer that no file holds. Throws ErrorKind::input for a bad file.
std::vector<std::optional<Answer>> read_expected(const Workload& workload, const Answers& like,
                                                 const std::vector<Output>& files);

}  // namespace clyoke::analyze
