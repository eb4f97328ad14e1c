#include "job/input_columns.h"
#include "job/messages.h"
#include "job/parameters.h"

namespace clyoke::job {
namespace {

bool needs_file(const Buffer& buffer) {
  if (buffer.role() == Role::state) return buffer.spec->shape.empty();
  return accepts_file(buffer) && !buffer.spec->default_list;
}

bool may_be_column(const Buffer& buffer, Role role = Role::input) {
  const Content content = declared_content(*buffer.spec);
  return buffer.role() == role && (content == Content::numbers || content == Content::lines);
}

template <class Predicate>
Buffer* first_buffer(Plan& plan, Predicate matches) {
  const auto found = std::ranges::find_if(plan.buffers, matches);
  return found == plan.buffers.end() ? nullptr : &*found;
}

/// The inputs and tables that have no file may find their columns in those of `fed`.
void share_files(Plan& plan, const Buffer& fed) {
  if (!may_be_column(fed)) return;
  const bool is_table = fed.files.size() == 1 && may_hold_columns(fed.files[0], plan.options);
  for (Buffer& other : plan.buffers) {
    const bool shares = may_be_column(other, Role::table)
                            ? is_used(plan.options, other.name()) || (is_table && needs_file(other))
                            : may_be_column(other);
    if (!shares || !other.files.empty()) continue;
    other.files = fed.files;
    other.borrows_files = true;
  }
}

/// The first step would overwrite a start that went to the spare half of a swapped pair.
Buffer& saved_half(Plan& plan, Buffer& buffer) {
  if (!plan.spec->loop || buffer.spec->save) return buffer;
  for (const auto& [one, other] : plan.spec->loop->swap) {
    if (one != buffer.name() && other != buffer.name()) continue;
    Buffer& twin = plan.buffers[plan.find_buffer(one == buffer.name() ? other : one).value()];
    if (twin.spec->save && twin.files.empty()) return twin;
  }
  return buffer;
}

void feed_first_buffer(Plan& plan, const Words& files) {
  Buffer* fed = first_buffer(plan, [](auto& it) { return needs_file(it) && it.files.empty(); });
  // A table that comes first in a kernel's arguments takes a column, and leaves the file to all.
  if (fed != nullptr && fed->role() == Role::table && !files.empty() &&
      may_hold_columns(files.front(), plan.options)) {
    Buffer* input =
        first_buffer(plan, [](auto& it) { return may_be_column(it) && it.files.empty(); });
    if (input != nullptr) fed = input;
  }
  if (files.empty()) {
    const Buffer* first_input =
        first_buffer(plan, [](auto& it) { return it.role() == Role::input; });
    if (fed != nullptr && (fed == first_input || fed == first_buffer(plan, needs_file))) {
      fed->files = {"-"};
      share_files(plan, *fed);
    }
    return;
  }
  if (const Buffer* named = first_buffer(plan, needs_file); fed == nullptr && named != nullptr) {
    fail_as(ErrorKind::arguments, "no buffer is left for '{}', since {}= names its file",
            files.front(), named->name());
  }
  if (fed == nullptr) {
    fed = first_buffer(plan, [](const Buffer& it) {
      return accepts_file(it) && !it.spec->fill && it.files.empty();
    });
    if (fed != nullptr) fed = &saved_half(plan, *fed);
  }
  if (fed == nullptr) {
    fail_as(ErrorKind::arguments, "{} reads no FILE, but got '{}'; values are given as NAME=VALUE",
            plan.spec->name, files.front());
  }
  for (const std::string& file : files) name_file(*fed, file);
  share_files(plan, *fed);
}

}  // namespace

bool accepts_file(const Buffer& buffer) {
  const Role role = buffer.role();
  return role == Role::input || role == Role::table || role == Role::state;
}

void name_file(Buffer& buffer, const std::string& file) {
  const std::string& name = buffer.name();
  if (buffer.role() == Role::scratch) {
    fail_as(ErrorKind::arguments, "'{}' is scratch memory, which takes no file", name);
  }
  if (!accepts_file(buffer)) {
    fail_as(ErrorKind::arguments, "'{0}' is written by the job; to save it, use -o {0}={1}", name,
            file);
  }
  if (file.empty()) fail_as(ErrorKind::arguments, "{}= names no file", name);
  if (!buffer.files.empty() && buffer.role() != Role::input) {
    fail_as(ErrorKind::arguments, "the {} '{}' takes one file, but got {} and {}",
            role_name(buffer.role()), name, buffer.files.front(), file);
  }
  if (buffer.spec->type == "struct" &&
      (file.ends_with(".npy") || file.ends_with(".csv") || file.ends_with(".tsv"))) {
    fail_as(ErrorKind::arguments,
            "'{}' holds structs, which are read as raw bytes, not from {}; write them with NumPy's "
            "tofile, or take each field as an input of numbers",
            name, file);
  }
  buffer.files.push_back(file);
}

void feed_files(Plan& plan) {
  feed_first_buffer(plan, plan.options.files);
  const Buffer* reader = nullptr;
  for (Buffer& buffer : plan.buffers) {
    if (buffer.files.empty() && needs_file(buffer)) {
      const bool is_state = buffer.role() == Role::state;
      refuse_for_lack_of_file(buffer,
                              is_state ? ", or give it a 'shape' or a 'fill' in the job file" : "");
    }
    const auto& list = buffer.spec->default_list;
    if (buffer.files.empty() && list) buffer.files = {*list};
    if (!contains(buffer.files, "-")) continue;
    if (reader != nullptr &&
        !(may_be_column(*reader) && may_be_column(buffer) && reader->files == buffer.files)) {
      fail_as(ErrorKind::arguments, "'{}' and '{}' cannot both read standard input", reader->name(),
              buffer.name());
    }
    reader = &buffer;
  }
}

void refuse_for_lack_of_file(const Buffer& buffer, std::string_view alternative) {
  fail_as(ErrorKind::arguments, "the {} {} has no file; give it as {}=FILE{}",
          role_name(buffer.role()), described(buffer.name(), buffer.spec->about), buffer.name(),
          alternative);
}

}  // namespace clyoke::job
