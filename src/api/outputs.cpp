#include <fmt/core.h>

#include <algorithm>

#include "clyoke/document.h"
#include "clyoke/error.h"
#include "clyoke/run_options.h"
#include "io/arrow/caller_table.h"
#include "io/file/output_file.h"

namespace clyoke {

Output Output::into(std::span<std::byte> memory, std::string name) {
  return {std::move(name), "", [memory](std::uint64_t offset, std::span<const std::byte> bytes) {
            if (offset + bytes.size() > memory.size()) {
              throw Error(
                  ErrorKind::output,
                  fmt::format("the results do not fit the {} bytes of memory given for them",
                              memory.size()));
            }
            std::ranges::copy(bytes, memory.subspan(offset).begin());
          }};
}

Output Output::into(ArrayView array, std::string name) {
  return {.name = std::move(name), .array = ArrayOutput{.place = std::move(array)}};
}

Output Output::arrays(ArrayReceiver receiver, std::string name) {
  return {.name = std::move(name), .array = ArrayOutput{std::move(receiver)}};
}

Output Output::pieces(ArrayReceiver receiver, std::string name) {
  return {.name = std::move(name), .array = ArrayOutput{std::move(receiver), true}};
}

Output Output::table(TableReceiver receiver) {
  return {.array = ArrayOutput{.table = std::move(receiver)}};
}

Output Output::table_pieces(TableReceiver receiver) {
  return {.array = ArrayOutput{.in_pieces = true, .table = std::move(receiver)}};
}

Input Input::table(ArrowArrayStream& stream, std::string name) {
  return table(io::batches_of(stream), std::move(name));
}

Document::Document(const std::string& path, int standard_output)
    : file_(
          std::make_shared<io::OutputFile>(path, standard_output, std::make_shared<Interrupt>())) {}

void Document::save(std::string_view text) {
  file_->save(text);
}

}  // namespace clyoke
