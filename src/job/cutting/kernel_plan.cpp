#include "job/cutting/kernel_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "job/cutting/lengths.h"
#include "job/cutting/merging.h"

namespace clyoke::job {
namespace {

constexpr std::uint64_t below(unsigned bits) {
  return (std::uint64_t{1} << bits) - (std::uint64_t{1} << (bits - 10));
}

/// The lengths up to which a kernel is tried. An `int` index plus the range's size, as in a
/// grid-stride loop, holds the usual one. Wider types hold more, and a multiplied index less.
constexpr std::uint64_t usual_length = below(30);
constexpr std::array longer_lengths = {below(47), below(32), below(31)};
constexpr std::array shorter_lengths = {below(26), below(22), below(18)};

Cut whole_because(const std::string& place, std::string_view cause) {
  return {.how = Cutting::whole, .reason = fmt::format("{}: {}", place, cause)};
}

/// Plans one kernel, by trying the ways to cut it from the cheapest on.
class KernelPlanner {
 public:
  KernelPlanner(const Plan& plan, const BoundKernel& kernel, const Scope& scope,
                const std::set<std::size_t>& written)
      : plan_(plan),
        kernel_(kernel),
        scope_(scope),
        written_(written),
        usage_(plan, kernel, scope, written),
        model_(usage_.model()) {}

  KernelPlan plan(std::optional<std::uint64_t> records) {
    if (!model_.has_one_dimension_to_cut()) {
      return {whole_because(kernel_.spec->origin, "its range does not grow in just one dimension")};
    }
    if (model_.needs_exact_length() && !records)
      return {.range = model_.geometry(), .needs_length = true};
    usage_.find_granule(model_.needs_exact_length() ? records : std::nullopt);
    if (model_.needs_exact_length()) return for_exactly(*records);
    KernelPlan any = for_any_length();
    // Ids that count from nearby suit any length, unless another kernel needs the true ones.
    const bool is_rebased = any.cut.margin && (plan_.spec->run.size() == 1 || records > INT32_MAX);
    const bool is_too_long = !is_rebased && records > any.cut.most_countable;
    // `x[min(i, n - 1)]` stays near if the input is no longer than the `n` that the user gave.
    any.needs_length =
        any.needs_length || std::ranges::any_of(any.usage.strays, &Stray::is_computed);
    const bool is_whole = any.cut.how == Cutting::whole;
    if (!records || (!any.needs_length && !is_too_long && !is_whole)) return any;
    KernelPlan exact = for_exactly(*records);
    // An index that overflows looks unforeseeable, which is not what to tell the user.
    if (is_too_long && !is_whole && exact.cut.how == Cutting::whole) return any;
    if (exact.usage.strays.empty()) return exact;
    // In a longer input, a narrow id may have wrapped and hidden the granule.
    usage_.find_granule(records);
    KernelPlan other = for_exactly(*records);
    return other.usage.strays.empty() && other.cut.how != Cutting::whole ? other : exact;
  }

 private:
  bool asks_size() const {
    const unsigned dimension = model_.geometry().dimension;
    return model_.queries().asks(compiler::Op::global_size, dimension) ||
           model_.queries().asks(compiler::Op::num_groups, dimension);
  }

  std::optional<Cut> forced_whole(const Usage& usage) const {
    for (const Stray& stray : usage.strays) {
      if (!stray.is_tolerable) return whole_because(stray.access->place.text(), stray.cause);
    }
    for (const compiler::MemoryAccess& access : model_.footprint().accesses) {
      const std::string cause = why_unmergeable(plan_, kernel_, access, scope_, written_);
      if (!cause.empty()) return whole_because(access.place.text(), cause);
    }
    return std::nullopt;
  }

  /// Notes what the kernel does with the text of an input of lines.
  void follow_text(std::size_t input, Cut& cut) const {
    const Buffer& buffer = plan_.buffers[input];
    if (buffer.role() != Role::input || buffer.content != Content::lines) return;
    std::optional<std::uint32_t> spans;
    std::optional<std::uint32_t> text;
    for (const compiler::MemoryAccess& access : model_.footprint().accesses) {
      const auto target = target_of(kernel_, access);
      if (!target || target->buffer != input) continue;
      const auto argument = model_.footprint().objects[access.object].argument;
      std::optional<std::uint32_t>& known = target->part == Part::spans ? spans : text;
      cut.has_whole_spans = cut.has_whole_spans || (known && known != argument);
      known = argument;
    }
    cut.has_whole_spans =
        cut.has_whole_spans || !compiler::uses_spans_as_offsets(model_.footprint(), spans, text);
    const bool is_checked = !plan_.options.unchecked && !plan_.spec->is_unchecked;
    cut.may_escape = cut.may_escape || (text && (is_checked || cut.has_whole_spans));
  }

  /// A shifted cut with the halos of `usage`, or a whole one.
  KernelPlan shifted(Usage usage, const Lengths& lengths) const {
    const Granule& granule = usage_.granule();
    KernelPlan made{.range = model_.geometry(), .usage = std::move(usage)};
    made.range->ids = granule.ids;
    made.range->records = granule.records;
    made.range->lag = granule.lag;
    made.range->is_idle_past_end = usage_.is_idle_past_end(lengths);
    made.range->sees_size = asks_size() && !model_.footprint().is_grid_stride;
    if (auto whole = forced_whole(made.usage)) {
      made.cut = std::move(*whole);
      return made;
    }
    Cut& cut = made.cut = {.how = Cutting::shifted, .multiple = granule.records};
    cut.may_escape = cut.has_strays = !made.usage.strays.empty();
    cut.buffers.resize(plan_.buffers.size());
    for (const auto& [index, reach] : made.usage.reaches) {
      const bool is_lines = plan_.buffers[index].content == Content::lines;
      const Wide row = *row_bytes(plan_, {index, is_lines ? Part::spans : Part::data}, scope_);
      const auto rows = [&](Wide bytes) {
        return static_cast<std::uint64_t>(compiler::ceil_div(std::max<Wide>(bytes, 0), row));
      };
      const std::uint64_t common = std::gcd(rows(reach.stride), granule.records);
      cut.buffers[index] = {rows(reach.stride) / common, granule.records / common, rows(-reach.low),
                            rows(reach.high - reach.stride)};
    }
    cut.lookahead = std::max<std::uint64_t>(cut.buffers[plan_.first_input()].after, 1);
    for (std::size_t index = 0; index < plan_.buffers.size(); ++index) follow_text(index, cut);
    return made;
  }

  KernelPlan for_exactly(std::uint64_t records) const {
    const Lengths lengths{records, true};
    KernelPlan made = shifted(usage_.usage(lengths), lengths);
    made.cut.records = records;
    const KernelCut& range = *made.range;
    if (made.cut.how == Cutting::shifted)
      limit_ids(made.cut, range, UINT64_MAX, place_of_true_id());
    return made;
  }

  std::string place_of_true_id() const {
    return usage_.dependence({usual_length}, on_position)
        .value_or(compiler::SourceLine{kernel_.spec->origin})
        .text();
  }

  void limit_ids(Cut& cut, const KernelCut& range, std::uint64_t most,
                 const std::string& place) const {
    const Wide ids = compiler::most_ids(model_.footprint(), range.dimension);
    cut.most_countable =
        static_cast<std::uint64_t>(std::min<Wide>(most, ids * range.records / range.ids));
    cut.most_records = cut.most_countable;
    cut.reason = place + ": it uses the id as a value";
  }

  /// The least lookahead at which the length that is known so far will do.
  std::optional<std::uint64_t> find_lookahead(std::uint64_t most, std::uint64_t halo) const {
    const Granule& granule = usage_.granule();
    if (model_.geometry().follows_length &&
        granule.ids > granule.records * model_.ids_per_record()) {
      return std::nullopt;
    }
    const std::uint64_t least =
        std::max<std::uint64_t>(halo, std::max<std::int64_t>(-granule.lag, 0));
    for (const std::uint64_t lookahead : {least, least + 16, 2 * least + 4096}) {
      Lengths lengths{most};
      lengths.remaining.low = granule.records + lookahead;
      if (lookahead < most / 8 && !usage_.dependence(lengths, on_length)) return lookahead;
    }
    return std::nullopt;
  }

  /// Whether the source as it is can take a chunk for a whole input.
  bool runs_as_written(const KernelPlan& made, std::uint64_t most, std::uint64_t lookahead) const {
    const KernelCut& range = *made.range;
    const auto has_halo = [](const BufferCut& it) { return it.before > 0 || it.after > 0; };
    if (lookahead > 0 || range.lag != 0 || made.cut.has_whole_spans ||
        std::ranges::any_of(made.cut.buffers, has_halo)) {
      return false;
    }
    const bool is_in_step = range.ids == range.records * model_.ids_per_record();
    return (is_in_step || (range.is_idle_past_end && !asks_size())) &&
           !usage_.dependence({most}, on_position);
  }

  /// With ids that are counted from nearby, or nothing if the kernel could tell.
  std::optional<KernelPlan> rebased(KernelPlan made, std::uint64_t most,
                                    std::uint64_t lookahead) const {
    Cut& cut = made.cut;
    // The margin, the chunk and what follows it must stay within what was tried.
    cut.most_records = most / 4;
    cut.most_countable = most;
    cut.reason = kernel_.spec->origin + ": it computes an index from the id";
    if (runs_as_written(made, most, lookahead)) {
      cut.how = Cutting::rebased;
      cut.lookahead = 0;
      cut.margin = 0;
      return made;
    }
    const std::uint64_t granule = usage_.granule().records;
    cut.margin = 4096 + granule;
    for (const BufferCut& buffer : cut.buffers) {
      cut.margin = std::max(*cut.margin,
                            4096 + granule + (buffer.before + 1) * buffer.records / buffer.rows);
    }
    Lengths far{most};
    far.before.low = *cut.margin;
    if (granule > most / 64 || usage_.dependence(far, on_position)) return std::nullopt;
    return made;
  }

  /// Nothing if the ids of a longer input would not do.
  std::optional<KernelPlan> up_to(std::uint64_t most, Usage usage) const {
    KernelPlan made = shifted(std::move(usage), {most});
    made.needs_length = std::ranges::any_of(made.usage.strays, &Stray::follows_length);
    if (made.needs_length || made.cut.how == Cutting::whole) return made;
    const auto lookahead = find_lookahead(most, made.cut.buffers[plan_.first_input()].after);
    made.needs_length = !lookahead;
    if (!lookahead) return made;
    made.cut.lookahead = std::max<std::uint64_t>(*lookahead, 1);
    if (most <= usual_length) return rebased(std::move(made), most, *lookahead);
    return made;
  }

  /// For a kernel that uses its id as a value.
  KernelPlan with_true_ids(std::size_t strays) const {
    const std::string place = place_of_true_id();
    for (const std::uint64_t ids : longer_lengths) {
      const std::uint64_t most = ids / std::max<std::uint64_t>(model_.ids_per_record(), 1);
      Usage usage = usage_.usage({most});
      if (usage.strays.size() > strays || most <= usual_length) continue;
      KernelPlan made = *up_to(most, std::move(usage));
      if (made.needs_length || made.cut.how == Cutting::whole) continue;
      limit_ids(made.cut, *made.range, most, place);
      return made;
    }
    KernelPlan made = shifted(usage_.usage({usual_length}), {usual_length});
    made.cut.lookahead = std::max<std::uint64_t>(
        *find_lookahead(usual_length, made.cut.buffers[plan_.first_input()].after), 1);
    limit_ids(made.cut, *made.range, usual_length, place);
    return made;
  }

  KernelPlan for_any_length() const {
    Usage usual = usage_.usage({usual_length});
    const std::size_t strays = usual.strays.size();
    bool gains_from_length = false;
    for (const std::uint64_t most : shorter_lengths) {
      if (strays == 0) break;
      Usage usage = usage_.usage({most});
      if (usage.strays.size() >= strays) continue;
      gains_from_length = true;
      const auto made = up_to(most, std::move(usage));
      if (made && !made->needs_length && made->cut.how != Cutting::whole) return *made;
    }
    if (gains_from_length) return {.range = model_.geometry(), .needs_length = true};
    const auto made = up_to(usual_length, std::move(usual));
    return made ? *made : with_true_ids(strays);
  }

  const Plan& plan_;
  const BoundKernel& kernel_;
  const Scope& scope_;
  const std::set<std::size_t>& written_;
  KernelUsage usage_;
  const LaunchModel& model_;
};

}  // namespace

std::set<std::size_t> written_buffers(const std::vector<BoundKernel>& kernels) {
  std::set<std::size_t> written;
  for (const BoundKernel& kernel : kernels) {
    if (!kernel.signature.footprint) continue;
    for (const compiler::MemoryAccess& access : kernel.signature.footprint->accesses) {
      const auto target = target_of(kernel, access);
      if (target && access.kind != compiler::AccessKind::read) written.insert(target->buffer);
    }
  }
  return written;
}

bool is_written_for_chunks(const Plan& plan, const std::vector<BoundKernel>& kernels,
                           const Scope& scope) {
  const ChunkSigns signs = chunk_signs(plan, kernels);
  if (signs != ChunkSigns::weak) return signs == ChunkSigns::sure;
  // With no halo, such a kernel's results would depend on where the chunks end.
  return std::ranges::none_of(kernels, [&](const BoundKernel& kernel) {
    const KernelPlan own = plan_kernel(plan, kernel, scope, {}, any_length);
    const auto has_halo = [](const BufferCut& it) { return it.before > 0 || it.after > 0; };
    return own.cut.how != Cutting::whole && own.cut.multiple == 1 && own.usage.strays.empty() &&
           std::ranges::any_of(own.cut.buffers, has_halo);
  });
}

KernelPlan plan_kernel(const Plan& plan, const BoundKernel& kernel, const Scope& scope,
                       const std::set<std::size_t>& written, std::optional<std::uint64_t> records) {
  if (!kernel.signature.footprint) {
    return {{.how = Cutting::whole, .reason = kernel.signature.obstacle}};
  }
  return KernelPlanner(plan, kernel, scope, written).plan(records);
}

}  // namespace clyoke::job
