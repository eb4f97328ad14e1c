#include "job/cutting/lengths.h"

#include <algorithm>

#include "data/record_batch.h"
#include "job/shapes.h"

namespace clyoke::job {
namespace {

bool is_length_name(const Plan& plan, const std::string& name) {
  return name == "count" || std::ranges::any_of(plan.buffers, [&](const Buffer& buffer) {
           return buffer.is_cut() && name == buffer.name() + "_count";
         });
}

/// Whether it is a size that the kernels get of some other buffer, which may follow the length.
bool is_derived_size(const Plan& plan, const std::string& name) {
  return std::ranges::any_of(plan.buffers, [&](const Buffer& buffer) {
    const bool is_its_size = name == buffer.name() + "_count" || name == buffer.name() + "_width";
    return is_its_size && !buffer.is_cut() && plan.scope.find(name) == nullptr &&
           std::ranges::any_of(buffer.spec->shape, [&](const Expression& size) {
             return std::ranges::any_of(size.names(),
                                        [&](auto& it) { return is_length_name(plan, it); });
           });
  });
}

std::vector<Expression> argument_values(const BoundKernel& kernel) {
  std::vector<Expression> values;
  for (const Argument& argument : kernel.arguments) {
    const auto* value = std::get_if<ValueArgument>(&argument);
    if (value == nullptr) continue;
    for (const ValueArgument::Field& field : value->fields) values.push_back(field.value);
  }
  return values;
}

/// What a job states beside its kernels' ranges and values.
std::vector<Expression> settings(const Plan& plan, const std::vector<BoundKernel>& kernels) {
  std::vector<Expression> all;
  for (const BoundKernel& kernel : kernels) {
    all.insert(all.end(), kernel.spec->local.begin(), kernel.spec->local.end());
    if (kernel.spec->condition) all.push_back(*kernel.spec->condition);
    for (const Argument& argument : kernel.arguments) {
      if (const auto* local = std::get_if<LocalBytes>(&argument)) all.push_back(local->bytes);
    }
  }
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.spec->fill) all.push_back(*buffer.spec->fill);
  }
  return all;
}

bool names_any(const Plan& plan, const std::vector<BoundKernel>& kernels, const std::string& name) {
  const auto reads = [&](const Expression& it) { return it.reads(name); };
  const auto takes = [&](const BoundKernel& kernel) {
    return std::ranges::any_of(argument_values(kernel), reads) ||
           std::ranges::any_of(kernel.spec->global, reads);
  };
  const auto sizes = [&](const Buffer& it) { return std::ranges::any_of(it.spec->shape, reads); };
  return std::ranges::any_of(kernels, takes) || std::ranges::any_of(plan.buffers, sizes) ||
         std::ranges::any_of(settings(plan, kernels), reads);
}

bool belongs_to_chunks(const Plan& plan, const std::vector<BoundKernel>& kernels,
                       const Buffer& buffer) {
  if (!buffer.spec->halo.empty() || picks_a_record(*buffer.spec)) return true;
  if (buffer.content != Content::lines || !buffer.is_cut()) return false;
  return buffer.role() == Role::output || names_any(plan, kernels, buffer.name() + "_bytes") ||
         names_any(plan, kernels, buffer.name() + "_longest");
}

}  // namespace

void set_length(const Plan& plan, std::uint64_t records, Scope& scope) {
  scope.set("count", records);
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.is_cut()) scope.set(buffer.name() + "_count", records);
  }
}

bool follows_length(const Plan& plan, const Expression& expression) {
  return std::ranges::any_of(expression.names(), [&](const std::string& name) {
    return is_length_name(plan, name) || is_derived_size(plan, name);
  });
}

std::optional<std::uint64_t> per_record(const Plan& plan, const Expression& expression,
                                        const Scope& scope) {
  if (expression.text().find_first_of("+-/%^<>=!&|?(.") != std::string::npos) return std::nullopt;
  const auto at = [&](std::uint64_t records) -> std::optional<std::uint64_t> {
    Scope sized(&scope);
    set_length(plan, records, sized);
    if (!expression.is_known(sized)) return std::nullopt;
    const Value value = simplest_value(to_double(expression.evaluate(sized)));
    const auto* whole = std::get_if<std::int64_t>(&value);
    return whole != nullptr && *whole > 0 ? std::optional<std::uint64_t>(*whole) : std::nullopt;
  };
  // It is a product, so this tells the first power from the others.
  const auto one = at(1);
  return one && at(2) == 2 * *one ? one : std::nullopt;
}

bool takes_length(const Plan& plan, const BoundKernel& kernel) {
  return std::ranges::any_of(argument_values(kernel),
                             [&](const Expression& it) { return follows_length(plan, it); });
}

bool names_first(const Plan& plan, const std::vector<BoundKernel>& kernels) {
  return has_built_in(*plan.spec, "first") && names_any(plan, kernels, "first");
}

ChunkSigns chunk_signs(const Plan& plan, const std::vector<BoundKernel>& kernels) {
  const auto follows = [&](const Expression& it) { return follows_length(plan, it); };
  const auto belongs = [&](const Buffer& it) { return belongs_to_chunks(plan, kernels, it); };
  if (names_first(plan, kernels) || std::ranges::any_of(plan.buffers, belongs))
    return ChunkSigns::sure;
  if (plan.spec->is_bare) return ChunkSigns::none;
  if (std::ranges::any_of(settings(plan, kernels), follows)) return ChunkSigns::sure;

  const auto takes = [&](const BoundKernel& kernel) { return takes_length(plan, kernel); };
  if (std::ranges::none_of(kernels, takes)) return ChunkSigns::none;
  const std::vector<Expression>& global = kernels.front().spec->global;
  const bool is_plain = kernels.size() == 1 && global.size() == 1 &&
                        global.front().text() == "count" &&
                        std::ranges::count(plan.buffers, Role::scratch, &Buffer::role) == 0;
  return is_plain ? ChunkSigns::none : ChunkSigns::weak;
}

std::vector<std::byte> known_bytes(const Argument& argument, const Scope& scope) {
  const auto* value = std::get_if<ValueArgument>(&argument);
  if (value == nullptr) return {};
  for (const ValueArgument::Field& field : value->fields) {
    // What a setup kernel finds is known on a device, but not when the cut is planned.
    const auto is_found = [&](const std::string& name) {
      return scope.buffer_type(name).has_value();
    };
    if (!field.value.is_known(scope) || std::ranges::any_of(field.value.names(), is_found))
      return {};
  }
  try {
    return value->bytes(scope);
  } catch (const Error&) {
    // A launch with that value will say why it does not fit.
    return {};
  }
}

std::optional<BufferPart> target_of(const BoundKernel& kernel,
                                    const compiler::MemoryAccess& access) {
  const auto argument = kernel.signature.footprint->objects[access.object].argument;
  const auto* buffer =
      argument ? std::get_if<BufferArgument>(&kernel.arguments.at(*argument)) : nullptr;
  return buffer != nullptr ? std::optional(buffer->target) : std::nullopt;
}

std::optional<std::uint64_t> row_bytes(const Plan& plan, BufferPart part, const Scope& scope) {
  const Buffer& buffer = plan.buffers[part.buffer];
  if (buffer.role() == Role::scratch) {
    const std::vector<Expression>& shape = buffer.spec->shape;
    const auto follows = [&](const Expression& size) { return follows_length(plan, size); };
    const auto is_known = [&](const Expression& size) {
      return follows(size) || size.is_known(scope);
    };
    if (std::ranges::count_if(shape, follows) != 1 || !std::ranges::all_of(shape, is_known) ||
        !per_record(plan, *std::ranges::find_if(shape, follows), scope)) {
      return std::nullopt;
    }
    Scope one(&scope);
    set_length(plan, 1, one);
    return bytes_of(buffer, shape_of(buffer, one));
  }
  if (!buffer.is_cut()) return std::nullopt;
  if (buffer.content == Content::lines) {
    return part.part == Part::spans ? std::optional(sizeof(LineSpan)) : std::nullopt;
  }
  const std::optional<Expression>& stated = buffer.spec->width;
  std::uint64_t width = 1;
  if (scope.find(buffer.name() + "_width") != nullptr) {
    width = Expression(buffer.name() + "_width", buffer.spec->origin).size(scope);
  } else if (!stated || stated->is_known(scope)) {
    width = stated_width(buffer, scope).value_or(1);
  }
  return std::max<std::uint64_t>(checked_product(width, buffer.element_size, buffer), 1);
}

}  // namespace clyoke::job
