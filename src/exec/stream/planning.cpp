#include "exec/stream/planning.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "exec/stream/bound_devices.h"
#include "exec/stream/cut_rules.h"
#include "exec/stream/whole_input.h"
#include "io/store/kept_store.h"
#include "job/cutting.h"

namespace clyoke::exec {
namespace {

/// Gives `plan_cut`'s answers, from the Engine's cache if it can.
class CutPlanner {
 public:
  CutPlanner(const job::Plan& plan, const Resources& resources, const Interrupt& interrupt)
      : plan_(plan), resources_(resources), interrupt_(interrupt), plan_key_(key_of(plan)) {}

  std::optional<job::Cut> cut_for(std::optional<std::uint64_t> records) {
    std::optional<CutKey> key;
    if (plan_key_) {
      key = CutKey::of(plan_key_->hash, records.has_value(), records.value_or(0));
      for (const auto& lazy : resources_.devices) key->hash.add(lazy->info().id);
      if (const auto kept = resources_.cuts().find(*key)) return *kept;
    }
    if (!devices_) devices_.emplace(plan_, resources_, interrupt_);
    // Only other processes' drivers can build the job. They refuse this unless it is written for
    // chunks.
    if (devices_->kernels().empty()) return job::Cut();
    std::optional<job::Cut> cut = job::plan_cut(plan_, devices_->kernels(), records);
    if (key && cut) {
      resources_.cuts().keep(*key, std::make_shared<const job::Cut>(*cut));
    }
    return cut;
  }

 private:
  const job::Plan& plan_;
  const Resources& resources_;
  const Interrupt& interrupt_;
  const std::optional<PlanKey> plan_key_;
  std::optional<BoundDevices> devices_;
};

/// Calls `inspect` whenever more has been read.
void count_records(
    Source& source, const Interrupt& interrupt, const std::function<void()>& inspect = [] {}) {
  for (inspect(); !source.count_on(); inspect()) {
    interrupt.throw_if_raised();
    // Its readers go on meanwhile.
    if (source.is_spooled()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  inspect();
}

/// The inputs that are changed in place and do not have a row for each record.
std::map<std::size_t, std::uint64_t> other_lengths(const job::Plan& plan, Source& source) {
  std::map<std::size_t, std::uint64_t> lengths;
  for (const auto& [index, size] : source.sizes()) {
    if (plan.buffers[index].spec->is_updated && size.rows != source.known_records())
      lengths[index] = size.rows;
  }
  return lengths;
}

bool may_update_other_length(const job::Plan& plan) {
  return !plan.cut.has_inputs_in_step &&
         std::any_of(plan.buffers.begin() + static_cast<std::ptrdiff_t>(plan.first_input()) + 1,
                     plan.buffers.end(), [](const job::Buffer& it) { return it.spec->is_updated; });
}

/// Throws now what would otherwise end the run only when the kernels' types stop counting.
void check_last_record(const job::Plan& plan, Source& source) {
  const std::uint64_t records = source.known_records().value_or(0);
  if (records <= plan.cut.most_countable) return;
  job::Scope scope(&plan.scope);
  job::enter_chunk(plan, {.first = records - 1, .count = 1}, scope);
}

void add_cut(Hash& hash, const job::Cut& cut) {
  hash.add(cut.how, cut.multiple, cut.most_records, cut.lookahead, cut.has_inputs_in_step,
           cut.may_escape, cut.has_strays, cut.has_whole_spans, cut.most_countable, cut.needs_first,
           cut.reason);
  for (const auto& number : {cut.records, cut.margin})
    hash.add(number.has_value(), number.value_or(0));
  for (const job::BufferCut& buffer : cut.buffers)
    hash.add(buffer.rows, buffer.records, buffer.before, buffer.after);
}

}  // namespace

void settle_cut(job::Plan& plan, Source& source, const Resources& resources,
                const Interrupt& interrupt) {
  CutPlanner planner(plan, resources, interrupt);
  std::optional<job::Cut> cut = planner.cut_for(source.known_records());
  if (!cut) {
    count_records(source, interrupt);
    cut = planner.cut_for(source.known_records());
  }
  plan.cut = cut.value();
  if (is_whole(plan)) return settle_whole(plan, plan.cut.reason, source, resources, interrupt);
  if (may_update_other_length(plan)) {
    count_records(source, interrupt);
    if (const auto lengths = other_lengths(plan, source); !lengths.empty()) {
      const job::Buffer& buffer = plan.buffers[lengths.begin()->first];
      return settle_whole(
          plan,
          fmt::format("{}: changes '{}' in place, which differs in length from '{}'",
                      buffer.spec->origin, buffer.name(), plan.buffers[plan.first_input()].name()),
          source, resources, interrupt);
    }
  }
  check_last_record(plan, source);
  source.adopt(plan, resources.largest_allocation());
}

void settle_whole(job::Plan& plan, std::string reason, Source& source, const Resources& resources,
                  const Interrupt& interrupt) {
  if (!is_whole(plan)) {
    plan.cut = {.how = job::Cutting::whole,
                .has_inputs_in_step = plan.cut.has_inputs_in_step,
                .records = plan.cut.records,
                .reason = std::move(reason)};
  }
  try {
    count_records(source, interrupt, [&] { WholeInput(plan, source).check_fits(resources); });
  } catch (const io::InputLost& loss) {
    throw Error(ErrorKind::input, fmt::format("{}, so the input must run whole. But {}",
                                              plan.cut.reason, loss.what()));
  }
  source.file_shape.other_lengths = other_lengths(plan, source);
  source.adopt(plan, 0);
}

std::optional<PlanKey> key_of(const job::Plan& plan) {
  constexpr std::size_t most_bytes = std::size_t{256} << 10;
  auto key = PlanKey::of(plan.spec->hash(), plan.options.local.value_or(0), plan.options.unchecked,
                         plan.pinned_tuning);
  for (const std::string& name : plan.scope.names()) {
    if (!plan.spec->is_per_run(name)) key.hash.add(name, *plan.scope.find(name));
  }
  // A bare kernel's types may depend on the device that gave its signature.
  for (const job::Buffer& buffer : plan.buffers)
    key.hash.add(buffer.type.scalar, buffer.element_size, buffer.role(), buffer.spec->is_updated,
                 buffer.spec->length.value_or(UINT64_MAX));
  add_cut(key.hash, plan.cut);
  std::size_t bytes = 0;
  for (const auto& [index, table] : plan.loaded) {
    for (const auto& [part, block] : table.parts) {
      bytes += block.bytes.size;
      if (bytes > most_bytes) return std::nullopt;
      key.hash.add(index, table.shape, block.repeats, block.bytes.view());
    }
  }
  return key;
}

}  // namespace clyoke::exec
