#include "exec/stream/array_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>

#include "exec/prepare/load.h"
#include "io/file/input_file.h"
#include "io/store/bytes.h"
#include "job/parameters.h"

namespace clyoke::exec {
namespace {

/// Whether an input that was given no file takes `column`.
bool borrows(const job::Buffer& input, const io::ArrayRequest& request, const std::string& column) {
  return input.borrows_files && std::ranges::count(request.columns, column) > 0;
}

/// Inputs that have the same files each take their own columns. Returns none where each is to read
/// the whole files, because they were given to each and name no column of theirs.
OpenArrays open_together(const job::Plan& plan, const std::vector<const job::Buffer*>& inputs,
                         const io::ReadContext& context) {
  const std::vector<std::string>& files = inputs.front()->files;
  std::vector<io::ArrayRequest> requests;
  std::vector<std::string> columns;
  for (const job::Buffer* input : inputs) {
    io::ArrayRequest& request = requests.emplace_back(array_request(plan, *input));
    if (request.columns.empty()) request.columns = {input->name()};
    std::ranges::copy(request.columns, std::back_inserter(columns));
  }
  OpenArrays arrays;
  try {
    for (io::ArrayInput& array : io::open_shared_array(files, requests, context)) {
      arrays.emplace(inputs[arrays.size()], std::move(array));
    }
  } catch (const io::MissingColumns& error) {
    for (const std::string& column : error.columns) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!borrows(*inputs[i], requests[i], column)) continue;
        job::refuse_for_lack_of_file(
            *inputs[i], fmt::format(", or give one CSV file whose header names {} ({})",
                                    fmt::join(columns, ", "), error.what()));
      }
    }
    const auto is_pipe = [](const std::string& file) {
      return io::kind_of_input(file) != io::PathKind::ordinary;
    };
    if (error.columns != columns || std::ranges::any_of(files, is_pipe)) throw;
  }
  return arrays;
}

/// A buffer that is changed in place may start from a list, such as `least=1000`.
std::optional<io::ArrayInput> open_list(const job::Buffer& buffer) {
  if (!buffer.spec->is_updated || buffer.files.size() != 1) return std::nullopt;
  auto list = io::parse_inline_list(buffer.files.front(), buffer.type.scalar, buffer.name());
  if (!list) return std::nullopt;
  const Bytes bytes = Bytes::owning(std::move(list->bytes));
  const auto copy = [bytes](std::uint64_t offset, std::span<std::byte> into) {
    std::ranges::copy(bytes.view().subspan(offset, into.size()), into.begin());
  };
  auto store = std::make_unique<io::FileStore>();
  store->append({.size = bytes.size, .decode = copy});
  return io::ArrayInput{.store = std::move(store)};
}

}  // namespace

OpenArrays open_arrays(const job::Plan& plan, const io::ReadContext& context) {
  std::vector<const job::Buffer*> inputs;
  OpenArrays arrays;
  for (const job::Buffer& buffer : plan.buffers) {
    if (buffer.role() != job::Role::input || buffer.content != job::Content::numbers) continue;
    if (auto list = open_list(buffer)) {
      arrays[&buffer] = std::move(*list);
    } else {
      inputs.push_back(&buffer);
    }
  }
  for (const job::Buffer* input : inputs) {
    std::vector<const job::Buffer*> sharing = inputs;
    std::erase_if(sharing, [&](const job::Buffer* other) { return other->files != input->files; });
    if (sharing.size() > 1 && sharing.front() == input) {
      arrays.merge(open_together(plan, sharing, context));
    }
    if (arrays.contains(input)) continue;
    arrays[input] = io::open_array(input->files, array_request(plan, *input), context);
  }
  return arrays;
}

}  // namespace clyoke::exec
