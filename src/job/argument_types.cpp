#include <cstring>

#include "job/binding.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

Scalar scalar_of_part(const Buffer& buffer, Part part) {
  if (part == Part::data) return buffer.type.scalar;
  if (part == Part::weights) return buffer.weight_type;
  return part == Part::ids ? Scalar::u64 : Scalar::u32;
}

std::size_t aligned_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

}  // namespace

void require_runnable(const compiler::KernelInfo& kernel) {
  if (kernel.can_run()) return;
  fail_as(ErrorKind::job, "kernel '{}' cannot run: {}", kernel.name, kernel.obstacle);
}

std::string opaque_refusal(const ArgumentSignature& argument) {
  return fmt::format(
      "has the type {}, and clyoke passes only buffers and values, not images, "
      "samplers or pipes; take a global pointer instead",
      argument.type_name);
}

bool is_signed_index(const ArgumentSignature& argument, Part part) {
  return (part == Part::offsets || part == Part::neighbors) && argument.type &&
         argument.type->scalar == Scalar::i32;
}

std::string pointer_mismatch(const ArgumentSignature& argument, const Buffer& buffer, Part part) {
  if (buffer.content == Content::bytes || argument.size == 0) return "";
  if (buffer.content == Content::structs) {
    if (argument.size == buffer.element_size ||
        argument.size * argument.row_length == buffer.element_size)
      return "";
    return fmt::format("points to {}, which has {} bytes, but '{}' has size = {}",
                       argument.type_name, argument.size, buffer.name(), buffer.element_size);
  }
  const auto& type = argument.type;
  if (part == Part::spans) {
    if (type ? type->scalar == Scalar::u32 && type->lanes <= 2 : argument.size == 8) return "";
    return fmt::format("points to {}, but spans are uint2", argument.type_name);
  }
  if (buffer.content == Content::lines) {
    if (type && size_of(type->scalar) == 1) return "";
    return fmt::format("points to {}, but lines are read as uchar or char", argument.type_name);
  }
  // The compiler does not say what a struct is made of.
  const Scalar held = scalar_of_part(buffer, part);
  if (!type || type->scalar == held) return "";
  if (is_signed_index(argument, part)) return "";
  if (part == Part::weights && type->scalar == Scalar::f64) {
    return fmt::format(R"(points to double, so '{}' needs weights = "double")", buffer.name());
  }
  if (type->scalar == Scalar::boolean && size_of(held) == 1) return "";
  return fmt::format("points to {}, but {}'{}' holds {}; give both the same type",
                     name_of(type->scalar), part == Part::data ? "" : "that part of ",
                     buffer.name(), name_of(held));
}

std::vector<ValueArgument::Field> lay_out(const Fields& given, const ArgumentSignature& argument,
                                          const Scope& scope, const std::string& place) {
  const auto& values = given.typed_values;
  std::vector<ValueArgument::Field> fields;
  std::size_t size = 0;
  std::size_t alignment = 1;
  while (fields.size() < values.size()) {
    const std::string& spelled = values[fields.size()].first;
    const std::string name = fill_in(spelled, scope, place);
    const auto type = vector_type_named(name);
    if (!type) {
      fail_at(place, "unknown type '{}'{}", name,
              suggestion(name, Words(scalar_names.begin(), scalar_names.end())));
    }
    if (argument.type && argument.type->scalar != type->scalar) {
      fail_at(place, "it is made of {}, not of {}", name_of(argument.type->scalar), name);
    }
    size = aligned_up(size, type->size());
    for (unsigned lane = 0; lane < type->lanes; ++lane) {
      const std::size_t next = fields.size();
      if (next == values.size() || values[next].first != spelled) {
        fail_at(place, "a field of type {} needs {} values", name, type->lanes);
      }
      fields.push_back({size + lane * size_of(type->scalar), type->scalar, values[next].second});
    }
    size += type->size();
    alignment = std::max(alignment, type->size());
  }
  size = aligned_up(size, alignment);
  if (argument.type && fields.size() != argument.type->lanes) {
    fail_at(place, "a {} needs {} values, not {}", argument.type_name, argument.type->lanes,
            fields.size());
  }
  if (size > argument.size || (!argument.type && size != argument.size)) {
    fail_at(place, "its fields take {} bytes, but the compiler's {} has {}", size,
            argument.type_name, argument.size);
  }
  return fields;
}

std::vector<std::byte> ValueArgument::bytes(const Scope& scope) const {
  std::vector<std::byte> whole(size);
  for (const Field& field : fields) {
    const auto part = encode(field.value.evaluate(scope), field.type, description);
    std::memcpy(whole.data() + field.offset, part.data(), part.size());
  }
  return whole;
}

bool ValueArgument::reads(std::string_view variable) const {
  return std::ranges::any_of(fields, [&](auto& field) { return field.value.reads(variable); });
}

}  // namespace clyoke::job
