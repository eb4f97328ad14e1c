#pragma once

#include <cstdint>
#include <memory>

#include "io/array/arrays.h"
#include "io/table/table_request.h"
#include "job/plan.h"

namespace clyoke::exec {

/// The plan with its tables and states read into memory. A file above `most_bytes`, which no device
/// could hold, is refused unread. What a `sibling`, the same job with other values, has read in the
/// same way is shared with it.
std::shared_ptr<job::Plan> load_buffers(job::Plan plan, std::uint64_t most_bytes,
                                        const io::ReadContext& context,
                                        const job::Plan* sibling = nullptr);

/// How to read the files of `buffer` as numbers.
io::ArrayRequest array_request(const job::Plan& plan, const job::Buffer& buffer);

/// The same for buffers that take columns of one table.
io::TableRequest table_request(const job::Plan& plan,
                               const std::vector<const job::Buffer*>& buffers);

/// Whether `--use` or the files' format makes a buffer of lines a column of text.
bool is_text_column(const job::Plan& plan, const job::Buffer& buffer,
                    const io::ReadContext& context);

}  // namespace clyoke::exec
