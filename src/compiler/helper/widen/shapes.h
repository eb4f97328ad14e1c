#pragma once

#include <llvm/IR/Instructions.h>

#include <cstdint>
#include <optional>

#include "compiler/helper/widen/flow.h"

namespace clyoke::compiler {

/// How a value differs among the lanes of a wave.
struct Shape {
  /// If set, lane k holds the first lane's value plus k times this, with wrapping.
  std::optional<std::int64_t> stride;
  /// Otherwise that is only likely, and each wave tests it. `i % n` has a stride of 1, for
  /// example, except in the waves where it starts again.
  bool is_certain = false;

  static Shape uniform() { return {0, true}; }
  bool is_uniform() const { return *this == uniform(); }
  bool operator==(const Shape&) const = default;
};

/// Why an instruction has a stride, and so how its first lane is computed and tested.
enum class StrideRule : std::uint8_t {
  none,
  /// The same operation on its operands' first lanes.
  linear,
  /// A wider integer, if no lane wraps.
  extension,
  /// Of a division, a shift or a mask, if all lanes have one quotient.
  quotient,
  remainder,
  /// A comparison, if all lanes agree.
  comparison,
  /// A select, if all lanes pick the operand that has the stride.
  choice,
};

/// The divergence analysis: the shape of each value, and where the lanes of a wave part and meet.
class Shapes {
 public:
  Shapes(llvm::Function& kernel, unsigned lanes);

  const Flow& flow() const { return flow_; }
  Shape of(const llvm::Value* value) const;
  StrideRule rule_of(const llvm::Instruction& instruction) const {
    return rules_.lookup(&instruction);
  }
  /// From the first lane to the last, for a value with a stride.
  std::int64_t span_of(const llvm::Value* value) const { return *of(value).stride * (lanes_ - 1); }

 private:
  struct Derived {
    StrideRule rule = StrideRule::none;
    Shape shape;
  };

  bool update(const llvm::Instruction& instruction);
  Shape merged(const llvm::PHINode& phi) const;
  Derived derive(const llvm::Instruction& instruction) const;
  Derived derive_binary(const llvm::BinaryOperator& operation) const;
  Derived derive_division(const llvm::BinaryOperator& operation) const;
  Derived derive_choice(const llvm::SelectInst& select) const;
  Derived with_stride(StrideRule rule, const llvm::Instruction& instruction,
                      std::int64_t stride) const;

  Flow flow_;
  std::int64_t lanes_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::DenseMap<const llvm::Value*, StrideRule> rules_;
};

/// The number that a right shift divides by, or that a mask of low bits takes the remainder of.
std::optional<std::uint64_t> implied_divisor(const llvm::BinaryOperator& operation);

}  // namespace clyoke::compiler
