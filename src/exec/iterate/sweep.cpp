#include "exec/iterate/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "clyoke/error.h"
#include "exec/output/destinations.h"
#include "job/options.h"

namespace clyoke::exec {

Sweep::Sweep(const RunOptions& options) : options_(options) {
  std::set<std::string> given;
  for (const auto& [name, value] : options.values) given.insert(name);
  for (const auto& [name, text] : options.sweep) {
    if (!given.insert(name).second) job::refuse_sweep(name, "that name is given twice");
    axes_.push_back({name, job::sweep_values(name, text)});
    size_ *= axes_.back().values.size();
    if (size_ > job::most_members) {
      job::refuse_sweep(
          name, fmt::format("that makes {} members; the limit is {}", size_, job::most_members));
    }
  }
  if (is_single_run()) return;
  const Output* output = options.outputs.size() == 1 ? options.outputs.data() : nullptr;
  if (output != nullptr && output->array && output->array->receiver) {
    // Members end on threads of their own.
    options_.outputs[0].array->receiver = [mutex = std::make_shared<std::mutex>(),
                                           receiver = output->array->receiver](ResultArray result) {
      const std::scoped_lock lock(*mutex);
      receiver(std::move(result));
    };
  } else if (output == nullptr || !output->name.empty() || !names_folder(output->path)) {
    throw Error(ErrorKind::arguments, "a sweep makes a folder for each member: give one -o DIR/");
  }
  options_.sweep.clear();
}

std::vector<std::pair<std::string, std::string>> Sweep::values_of(std::size_t member) const {
  std::vector<std::pair<std::string, std::string>> values;
  std::size_t stride = size_;
  for (const Axis& axis : axes_) {
    stride /= axis.values.size();
    values.emplace_back(axis.name, axis.values[member / stride % axis.values.size()]);
  }
  return values;
}

RunOptions Sweep::options_of(std::size_t member) const {
  RunOptions options = options_;
  if (is_single_run()) return options;
  std::ranges::move(values_of(member), std::back_inserter(options.values));
  Output& output = options.outputs[0];
  output =
      has_folders() ? Output{"", folder_of(member)} : with_names_under(name_of(member), output);
  return options;
}

std::string Sweep::name_of(std::size_t member) const {
  return fmt::format("{:0{}}", member, std::to_string(size_ - 1).size());
}

std::string Sweep::folder_of(std::size_t member) const {
  return std::filesystem::path(options_.outputs[0].path) / name_of(member) / "";
}

std::string Sweep::list_path() const {
  return std::filesystem::path(options_.outputs[0].path) / "members.tsv";
}

std::string Sweep::list() const {
  std::string text = "member";
  for (const Axis& axis : axes_) text += '\t' + axis.name;
  for (std::size_t member = 0; member < size_; ++member) {
    text += '\n' + name_of(member);
    for (const auto& [name, value] : values_of(member)) text += '\t' + value;
  }
  return text + '\n';
}

Output with_names_under(const std::string& folder, Output output) {
  if (!output.array || !output.array->receiver) return output;
  output.array->receiver = [folder, receiver = output.array->receiver](ResultArray result) {
    result.name = folder + '/' + result.name;
    receiver(std::move(result));
  };
  return output;
}

}  // namespace clyoke::exec
