#include <fmt/format.h>

#include <string>
#include <string_view>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/statements.h"

namespace clyoke::compiler {
namespace {

using Update = llvm::AtomicRMWInst;

[[noreturn]] void reject_atomic() {
  throw Unprintable("an atomic operation that OpenCL 1.2 lacks");
}

/// OpenCL's function, such as `atomic_add`, for integers of that many bits.
std::string atomic_function(Spelling& spelling, std::string_view name, unsigned bits) {
  if (bits == 32) return fmt::format("atomic_{}", name);
  if (bits != 64) reject_atomic();
  const bool is_basic = name == "add" || name == "sub" || name.ends_with("xchg");
  spelling.require_extension(is_basic ? "cl_khr_int64_base_atomics"
                                      : "cl_khr_int64_extended_atomics");
  return fmt::format("atom_{}", name);
}

std::string print_built_in_atomic(Spelling& spelling, const llvm::Instruction& atomic,
                                  std::string_view name, bool is_signed = false) {
  const llvm::Type* type = atomic.getOperand(1)->getType();
  if (!type->isIntegerTy()) reject_atomic();
  std::string arguments = spelling.pointer(
      atomic.getOperand(0),
      "volatile " + (is_signed ? spelling.signed_type(type) : spelling.type(type)));
  for (const llvm::Value* operand : llvm::drop_begin(atomic.operand_values())) {
    arguments += ", " + (is_signed ? spelling.as_signed(operand) : spelling.value(operand));
  }
  return fmt::format("{} = {}({});", spelling.value(&atomic),
                     atomic_function(spelling, name, type->getIntegerBitWidth()), arguments);
}

/// Swaps within the word that holds the 16 bits, and tries again if only the others have changed.
std::string print_short_swap(Spelling& spelling, const llvm::AtomicCmpXchgInst& swap) {
  return fmt::format(
      "{{ {space} char* at = {at}; uint shift = ((size_t)at & 2) * 8;"
      " volatile {space} uint* word = (volatile {space} uint*)(at - shift / 8);"
      " uint seen = *word, expected; do {{ expected = seen; {old} = expected >> shift;"
      " if ({old} == {compared}) seen = atomic_cmpxchg(word, expected,"
      " expected ^ (uint)({old} ^ {desired}) << shift); }} while (seen != expected); }}",
      fmt::arg("space", space_name(swap.getPointerAddressSpace())),
      fmt::arg("at", spelling.pointer(swap.getOperand(0), "char")),
      fmt::arg("old", spelling.value(&swap)),
      fmt::arg("compared", spelling.value(swap.getCompareOperand())),
      fmt::arg("desired", spelling.value(swap.getNewValOperand())));
}

/// An update that OpenCL C has no function for.
struct ExtraUpdate {
  /// The new value, from the old one {0} and the operand {1}.
  std::string_view formula;
  std::string_view ptx;
  /// The constraint for PTX's operands.
  char registers = 'r';
  unsigned least_capability = 1;
};

ExtraUpdate extra_update_of(const Update& update) {
  const llvm::Type* type = update.getType();
  const Update::BinOp operation = update.getOperation();
  if (operation == Update::FAdd && type->isFloatTy()) return {"{0} + {1}", "add.f32", 'f'};
  if (operation == Update::FAdd && type->isDoubleTy()) return {"{0} + {1}", "add.f64", 'd', 60};
  if (!type->isIntegerTy(32)) reject_atomic();
  if (operation == Update::UIncWrap) return {"{0} >= {1} ? 0u : {0} + 1", "inc.u32"};
  if (operation == Update::UDecWrap) return {"{0} == 0 || {0} > {1} ? {1} : {0} - 1", "dec.u32"};
  reject_atomic();
}

std::string print_extra_update(Spelling& spelling, const Update& update) {
  const ExtraUpdate form = extra_update_of(update);
  const std::string old = spelling.value(&update);
  const std::string operand = spelling.value(update.getValOperand());
  const unsigned space = update.getPointerAddressSpace();
  if (space != global_space && space != local_space) reject_atomic();
  if (spelling.compute_capability() >= form.least_capability) {
    return fmt::format(R"(__asm__ __volatile__("atom.{0}.{1} %0, [%1], %2;" : "={2}"({3}))"
                       R"( : "l"((ulong){4}), "{2}"({5}) : "memory");)",
                       space == local_space ? "shared" : "global", form.ptx, form.registers, old,
                       spelling.pointer(update.getOperand(0), "char"), operand);
  }
  const unsigned bits = update.getType()->getScalarSizeInBits();
  const std::string word = bits == 64 ? "ulong" : "uint";
  // Bits are compared, since a NaN equals nothing.
  return fmt::format(
      "{{ volatile {space} {word}* at = {at}; {word} seen = *at, expected;"
      " do {{ expected = seen; {old} = as_{type}(expected);"
      " seen = {swap}(at, expected, as_{word}({updated})); }} while (seen != expected); }}",
      fmt::arg("space", space_name(space)), fmt::arg("word", word), fmt::arg("old", old),
      fmt::arg("at", spelling.pointer(update.getOperand(0), "volatile " + word)),
      fmt::arg("type", spelling.type(update.getType())),
      fmt::arg("swap", atomic_function(spelling, "cmpxchg", bits)),
      fmt::arg("updated", fmt::format(fmt::runtime(form.formula), old, operand)));
}

std::string print_update(Spelling& spelling, const Update& update) {
  switch (const Update::BinOp operation = update.getOperation()) {
    case Update::Xchg:
    case Update::Add:
    case Update::Sub:
    case Update::And:
    case Update::Or:
    case Update::Xor:
      return print_built_in_atomic(spelling, update, Update::getOperationName(operation));
    case Update::Min:
    case Update::UMin:
      return print_built_in_atomic(spelling, update, "min", operation == Update::Min);
    case Update::Max:
    case Update::UMax:
      return print_built_in_atomic(spelling, update, "max", operation == Update::Max);
    default:
      return print_extra_update(spelling, update);
  }
}

}  // namespace

std::string print_atomic(Spelling& spelling, const llvm::Instruction& atomic) {
  constexpr auto weakest = llvm::AtomicOrdering::Monotonic;
  if (const auto* update = llvm::dyn_cast<Update>(&atomic)) {
    if (update->getOrdering() != weakest) reject_atomic();
    return print_update(spelling, *update);
  }
  const auto& swap = llvm::cast<llvm::AtomicCmpXchgInst>(atomic);
  if (swap.getMergedOrdering() != weakest) reject_atomic();
  if (swap.getCompareOperand()->getType()->isIntegerTy(16)) return print_short_swap(spelling, swap);
  return print_built_in_atomic(spelling, swap, "cmpxchg");
}

}  // namespace clyoke::compiler
