#include "job/plan.h"

#include "job/input_columns.h"
#include "job/messages.h"
#include "job/parameters.h"

namespace clyoke::job {
namespace {

constexpr std::uint64_t largest_struct = std::uint64_t{1} << 20;

Access declared_access(const BufferSpec& buffer) {
  if (buffer.role == Role::total) return Access::reduction;
  if (!is_streamed(buffer.role)) return Access::whole;
  return buffer.halo.empty() ? Access::one_to_one : Access::neighbourhood;
}

void resolve_type(Buffer& buffer, const Scope& parameters, compiler::Language language) {
  const BufferSpec& spec = *buffer.spec;
  const std::string type = fill_in(spec.type, parameters, spec.origin);
  buffer.content = content_of(spec, type);
  buffer.type = vector_type_named(type).value_or(VectorType{});
  if (language == compiler::Language::cuda) buffer.type = buffer.type.packed();
  buffer.element_size = buffer.type.size();
  if (spec.struct_size) {
    buffer.element_size = spec.struct_size->size(parameters);
    if (buffer.element_size == 0 || buffer.element_size > largest_struct) {
      spec.struct_size->fail(fmt::format("a struct has 1 to {} bytes", largest_struct));
    }
  }
  if (!spec.weights.empty()) {
    const std::string weights = fill_in(spec.weights, parameters, spec.origin);
    if (index_among({"float", "double"}, weights, "type of weights", spec.origin) == 1)
      buffer.weight_type = Scalar::f64;
  }
  if (spec.direction.empty()) return;
  buffer.direction =
      direction_named(is_direction_expression(spec.direction)
                          ? to_text(Expression(spec.direction, spec.origin).evaluate(parameters))
                          : fill_in(spec.direction, parameters, spec.origin),
                      spec.origin);
}

void check_inputs_go_in_step(const Plan& plan) {
  const auto is_plain_lines = [&](const Buffer& it) {
    const auto shares_files = [&](const Buffer& other) {
      return &other != &it && other.role() == Role::input && other.files == it.files;
    };
    return it.content == Content::lines && !is_used(plan.options, it.name()) &&
           !may_hold_columns(it.files.front(), plan.options) &&
           std::ranges::none_of(plan.buffers, shares_files);
  };
  const Buffer* first = nullptr;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.role() != Role::input) continue;
    if (first == nullptr) {
      first = &buffer;
    } else if (is_plain_lines(*first) || is_plain_lines(buffer)) {
      fail_at(buffer.spec->origin,
              "the inputs '{}' and '{}' cannot be cut in step, since lines must be a job's only "
              "input unless they are a table's column; make one of them a table{}",
              first->name(), buffer.name(),
              plan.spec->is_bare ? " by also taking its NAME_count" : "");
    }
  }
}

void check_swapped_types(const Plan& plan) {
  const Spec& spec = *plan.spec;
  auto swaps = spec.loop ? spec.loop->swap : decltype(LoopSpec::swap)();
  for (const auto* stage : {&spec.setup, &spec.run, &spec.finish}) {
    for (const KernelSpec& entry : *stage)
      swaps.insert(swaps.end(), entry.swap.begin(), entry.swap.end());
  }
  for (const auto& [one, other] : swaps) {
    const Buffer& a = plan.buffers[*plan.find_buffer(one)];
    const Buffer& b = plan.buffers[*plan.find_buffer(other)];
    if (a.type != b.type || a.element_size != b.element_size) {
      fail_at(b.spec->origin, "'{}' and '{}' are swapped, so they need the same type", one, other);
    }
  }
}

bool is_optional(const KernelSpec& entry) {
  return entry.condition || entry.repeat || has_placeholder(entry.kernel);
}

bool is_swapped(const Spec& spec, const std::string& name) {
  return spec.loop && std::ranges::any_of(spec.loop->swap, [&](const auto& pair) {
           return pair.first == name || pair.second == name;
         });
}

}  // namespace

std::optional<std::size_t> Plan::find_buffer(std::string_view name) const {
  const auto found = std::ranges::find(buffers, name, &Buffer::name);
  if (found == buffers.end()) return std::nullopt;
  return found - buffers.begin();
}

std::size_t Plan::first_input() const {
  return std::ranges::find(buffers, Role::input, &Buffer::role) - buffers.begin();
}

std::shared_ptr<const Plan> Plan::for_devices() const {
  auto copy = std::make_shared<Plan>(*this);
  copy->options = {.kernel = options.kernel,
                   .local = options.local,
                   .grid = options.grid,
                   .block = options.block,
                   .shared_bytes = options.shared_bytes,
                   .lengths = options.lengths,
                   .unchecked = options.unchecked};
  return copy;
}

Plan make_plan(std::shared_ptr<const Spec> spec, RunOptions options) {
  Plan plan{std::move(spec), std::move(options)};
  for (const BufferSpec& buffer : plan.spec->buffers) {
    plan.buffers.push_back({&buffer, declared_access(buffer)});
  }
  apply_values(plan);
  feed_files(plan);
  settle_parameters(*plan.spec, plan.parameters);
  check_requirements(*plan.spec, plan.parameters);
  for (Buffer& buffer : plan.buffers) resolve_type(buffer, plan.parameters, plan.spec->language());
  check_uses(plan);
  check_inputs_go_in_step(plan);
  check_swapped_types(plan);
  plan.scope = plan.parameters;
  return plan;
}

Plan sketch_plan(std::shared_ptr<const Spec> spec, RunOptions options) {
  Plan plan{std::move(spec), std::move(options)};
  for (const BufferSpec& buffer : plan.spec->buffers) {
    plan.buffers.push_back({&buffer, declared_access(buffer)});
  }
  try {
    apply_values(plan);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the values that it took stand.
  }
  settle_parameters(*plan.spec, plan.parameters);
  for (Buffer& buffer : plan.buffers) resolve_type(buffer, plan.parameters, plan.spec->language());
  plan.scope = plan.parameters;
  return plan;
}

void check_results_are_written(const Spec& spec, const std::set<std::size_t>& written) {
  // Such a job may mean to leave a result alone under some parameters.
  if (std::ranges::any_of(spec.run, is_optional) || std::ranges::any_of(spec.finish, is_optional))
    return;
  const BufferSpec* unchanged = nullptr;
  bool changes_saved = false;
  for (std::size_t index = 0; index < spec.buffers.size(); ++index) {
    const BufferSpec& buffer = spec.buffers[index];
    const bool changes = written.contains(index) || is_swapped(spec, buffer.name);
    if (!changes && !buffer.fill && (buffer.role == Role::output || buffer.role == Role::total)) {
      fail_at(buffer.origin,
              "no kernel writes the {} '{}': none takes it as a pointer without const",
              role_name(buffer.role), buffer.name);
    }
    if (buffer.save && changes) changes_saved = true;
    if (buffer.save && !changes) unchanged = &buffer;
  }
  if (spec.loop && unchanged != nullptr && !changes_saved) {
    fail_at(
        unchanged->origin,
        "the loop never changes '{0}'; if a kernel writes its new values to another buffer, add "
        R"(swap = [["{0}", "OTHER"]] to [loop])",
        unchanged->name);
  }
}

}  // namespace clyoke::job
