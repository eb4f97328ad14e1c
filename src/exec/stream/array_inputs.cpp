#include "exec/stream/array_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>

#include "data/names.h"
#include "exec/prepare/load.h"
#include "exec/stream/cut_rules.h"
#include "io/arrow/open_table.h"
#include "io/file/input_file.h"
#include "io/store/bytes.h"
#include "io/store/kept_store.h"
#include "job/input_columns.h"
#include "job/parameters.h"

namespace clyoke::exec {
namespace {

using Inputs = std::vector<const job::Buffer*>;

std::string output_names(const job::Plan& plan) {
  std::vector<std::string> names;
  for (const job::Buffer& buffer : plan.buffers) {
    if (is_output(buffer) || buffer.role() == job::Role::total) names.push_back(buffer.name());
  }
  return some_names(names);
}

/// Inputs that have the same files, and each take their own columns of them.
class SharedFiles {
 public:
  SharedFiles(const job::Plan& plan, Inputs inputs, const io::ReadContext& context)
      : plan_(plan),
        inputs_(std::move(inputs)),
        context_(context),
        request_(table_request(plan, inputs_)) {
    if (!leads()) return;
    passed_ = job::passed_names(plan);
    request_.passed = passed_.all;
    std::ranges::copy(passed_.built_in, std::back_inserter(request_.passed));
  }

  /// Opens none where each is to read the whole files as an array.
  void open_into(OpenArrays& arrays) const {
    // Beside an input of numbers, no built-in column has those names.
    const bool may_pass = !passed_.all.empty() || (!passed_.built_in.empty() && is_named_table());
    if (inputs_.size() == 1 && !needs_columns() && !may_pass) return;
    try {
      io::Table table = io::open_table(files(), request_, context_);
      for (std::size_t i = 0; i < inputs_.size(); ++i)
        arrays.inputs[inputs_[i]] = std::move(table.inputs[i]);
      check_written_names(table);
      if (leads()) arrays.table = std::move(table);
    } catch (const io::MissingColumns& error) {
      refuse_unless_arrays(error);
    }
  }

 private:
  const std::vector<std::string>& files() const { return inputs_.front()->files; }
  bool leads() const { return inputs_.front() == &plan_.buffers[plan_.first_input()]; }
  bool is_named_table() const { return job::may_hold_columns(files().front(), plan_.options); }

  bool needs_columns() const {
    return io::is_typed_table(files(), request_.format, context_) ||
           std::ranges::any_of(request_.feeds, [this](const io::Feed& feed) {
             return feed.is_lines || job::is_used(plan_.options, feed.buffer);
           });
  }

  void check_written_names(const io::Table& table) const {
    for (const std::string& name : passed_.written) {
      if (name == "*" || !matching_names(table.names, name).empty()) continue;
      throw Error(
          ErrorKind::arguments,
          fmt::format("'{}' is neither an output of the job ({}) nor a column of the input ({})",
                      name, output_names(plan_), some_names(table.names)));
    }
  }

  /// The files are arrays if they were given to each input, and name no column of theirs.
  void refuse_unless_arrays(const io::MissingColumns& error) const {
    std::vector<std::string> columns;
    const job::Buffer* lacking = nullptr;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      std::vector<std::string> own = request_.feeds[i].columns;
      if (own.empty()) own = {inputs_[i]->name()};
      std::ranges::copy(own, std::back_inserter(columns));
      const bool lacks = std::ranges::find_first_of(own, error.columns) != own.end();
      if (lacks && (lacking == nullptr || (inputs_[i]->borrows_files && !lacking->borrows_files)))
        lacking = inputs_[i];
    }
    if (lacking == nullptr || job::is_used(plan_.options, lacking->name()))
      throw Error(error.kind(), error.what());
    const std::string advice =
        fmt::format("--use {}=COLUMN feeds it from another column", lacking->name());
    const bool is_typed = io::is_typed_table(files(), request_.format, context_);
    if (lacking->borrows_files && !is_typed) {
      job::refuse_for_lack_of_file(
          *lacking, fmt::format(", or give one CSV file whose header names {} ({}){}",
                                fmt::join(columns, ", "), error.what(),
                                is_named_table() ? "; " + advice : ""));
    }
    const auto is_pipe = [](const std::string& file) {
      return io::kind_of_input(file) != io::PathKind::ordinary;
    };
    const bool may_be_arrays = error.columns == columns && !needs_columns();
    if (!passed_.all.empty() && !is_typed &&
        (is_named_table() || std::ranges::any_of(files(), is_pipe))) {
      throw Error(
          ErrorKind::input,
          fmt::format("the job has no output '{}'; it has {}. For that to be a column of the "
                      "input, '{}' must be one too, but {}; {}",
                      passed_.all.front(), output_names(plan_), lacking->name(), error.what(),
                      advice));
    }
    if (may_be_arrays && std::ranges::none_of(files(), is_pipe)) return;
    throw Error(ErrorKind::input, fmt::format("{}; {}", error.what(), advice));
  }

  const job::Plan& plan_;
  Inputs inputs_;
  const io::ReadContext& context_;
  io::TableRequest request_;
  job::PassedNames passed_;
};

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

bool takes_text_column(const job::Plan& plan, const job::Buffer& input,
                       const io::ReadContext& context) {
  return is_text_column(plan, input, context) ||
         std::ranges::count(plan.buffers, job::Role::input, &job::Buffer::role) > 1 ||
         (job::may_hold_columns(input.files.front(), plan.options) &&
          !job::passed_names(plan).all.empty());
}

OpenArrays open_arrays(const job::Plan& plan, const io::ReadContext& context) {
  Inputs inputs;
  OpenArrays arrays;
  for (const job::Buffer& buffer : plan.buffers) {
    const bool may_be_column =
        buffer.content == job::Content::numbers || buffer.content == job::Content::lines;
    if (buffer.role() != job::Role::input || !may_be_column) continue;
    if (auto list = open_list(buffer)) {
      arrays.inputs[&buffer] = std::move(*list);
    } else {
      inputs.push_back(&buffer);
    }
  }
  for (const job::Buffer* input : inputs) {
    Inputs sharing = inputs;
    std::erase_if(sharing, [&](const job::Buffer* other) { return other->files != input->files; });
    if (sharing.front() == input) SharedFiles(plan, sharing, context).open_into(arrays);
    if (arrays.inputs.contains(input)) continue;
    io::ArrayInput& array = arrays.inputs[input] =
        io::open_array(input->files, array_request(plan, *input), context);
    array.store = std::make_unique<io::KeptStore>(std::move(array.store));
  }
  return arrays;
}

}  // namespace clyoke::exec
