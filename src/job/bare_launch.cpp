#include "job/bare_launch.h"

#include <algorithm>

#include "compiler/structure.h"
#include "job/messages.h"

namespace clyoke::job {

void require_grid(const compiler::KernelInfo& kernel, const RunOptions& options,
                  const std::string& file, Spec& spec) {
  const auto& footprint = kernel.footprint;
  if (!options.grid.empty() || !footprint || !compiler::needs_several_dimensions(*footprint))
    return;
  const bool is_plane = compiler::Queries(*footprint).last_dimension() == 1;
  spec.requirements.push_back(
      {Expression("false", file),
       fmt::format("{}: kernel '{}' takes its ids in {} dimensions, so give its work-groups with "
                   "--grid {} and their size with --block {}",
                   file, kernel.name, is_plane ? 2 : 3, is_plane ? "X,Y" : "X,Y,Z",
                   is_plane ? "X,Y" : "X,Y,Z")});
}

void set_range(const compiler::KernelInfo& kernel, const RunOptions& options, KernelSpec& entry) {
  const std::string& file = entry.origin;
  const auto number = [&](std::uint64_t value) { return Expression(std::to_string(value), file); };
  const std::array<std::size_t, 3>& required = kernel.required_local;
  std::vector<std::uint64_t> block = options.block;
  // Any range gives the same result, and one work-item for each record can be cut anywhere.
  const bool is_free =
      kernel.footprint && kernel.footprint->is_grid_stride && options.grid.size() == 1;
  if (options.grid.empty() || (is_free && block.size() <= 1)) {
    if (block.size() > 1)
      fail_as(ErrorKind::arguments, "a --block of several dimensions needs a --grid");
    entry.global = {{"count", file}};
    entry.round_up = !block.empty() || required[0] != 0;
    if (!block.empty()) entry.local = {number(block.front())};
    return;
  }
  if (block.empty())
    block = {required[0] != 0 ? required[0] : usual_block, required[1], required[2]};
  while (block.size() > 1 && block.back() <= 1) block.pop_back();
  for (std::size_t i = 0; i < std::max(block.size(), options.grid.size()); ++i) {
    const std::uint64_t size = i < block.size() ? block[i] : 1;
    const std::uint64_t groups = i < options.grid.size() ? options.grid[i] : 1;
    entry.global.emplace_back(fmt::format("{} * {}", groups, size), file);
    entry.local.push_back(number(size));
  }
}

}  // namespace clyoke::job
