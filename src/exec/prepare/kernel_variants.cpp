#include "exec/prepare/kernel_variants.h"

#include <algorithm>
#include <iterator>

namespace clyoke::exec {
namespace {

template <class Item>
void unite(std::vector<Item>& sorted, const std::vector<Item>& more) {
  std::vector<Item> both;
  std::ranges::set_union(sorted, more, std::back_inserter(both));
  sorted = std::move(both);
}

bool covers(const compiler::Rewrite& built, const compiler::Rewrite& needed) {
  return needed.tasks == built.tasks && (built.is_repeatable || !needed.is_repeatable) &&
         (!needed.shifted_dimension || needed.shifted_dimension == built.shifted_dimension) &&
         std::ranges::includes(built.windows, needed.windows) &&
         std::ranges::includes(built.checked, needed.checked) &&
         std::ranges::includes(built.carries, needed.carries);
}

}  // namespace

bool changes_nothing(const compiler::Rewrite& rewrite) {
  return covers({}, rewrite);
}

void extend(compiler::Rewrite& rewrite, const compiler::Rewrite& more) {
  if (!rewrite.shifted_dimension) rewrite.shifted_dimension = more.shifted_dimension;
  if (!rewrite.tasks) rewrite.tasks = more.tasks;
  rewrite.is_repeatable = rewrite.is_repeatable || more.is_repeatable;
  unite(rewrite.windows, more.windows);
  unite(rewrite.checked, more.checked);
  unite(rewrite.carries, more.carries);
}

KernelVariant* KernelVariants::find(const compiler::Rewrite& needed) {
  const auto found = std::ranges::find_if(
      variants_, [&](const KernelVariant& variant) { return covers(variant.rewrite, needed); });
  return found != variants_.end() ? &*found : nullptr;
}

KernelVariant& KernelVariants::covering(const compiler::Rewrite& needed) {
  std::unique_lock lock(mutex_);
  if (KernelVariant* kept = find(needed)) return *(latest_ = kept);
  compiler::Rewrite rewrite = needed;
  if (!variants_.empty()) {
    const compiler::Rewrite& latest = variants_.back().rewrite;
    if (!std::ranges::includes(latest.checked, needed.checked)) rewrite.checked = watched_;
    extend(rewrite, latest);
    rewrite.tasks = needed.tasks;
  }
  // Launches that need no more than there is go on meanwhile.
  lock.unlock();
  KernelVariant built = build_(rewrite);
  lock.lock();
  KernelVariant* rival = find(needed);
  return *(latest_ = rival != nullptr ? rival : &variants_.emplace_back(std::move(built)));
}

}  // namespace clyoke::exec
