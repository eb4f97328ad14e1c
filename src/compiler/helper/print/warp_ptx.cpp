#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/helper/print/statements.h"
#include "compiler/helper/warp/warp_calls.h"

namespace clyoke::compiler {
namespace {

/// In the order of `WarpOp`. The result comes first among the operands, and then the arguments.
constexpr auto warp_instructions = std::to_array<std::string_view>({
    "shfl.sync.idx.b32 %0, %2, %3, %4, %1;",
    "shfl.sync.up.b32 %0, %2, %3, %4, %1;",
    "shfl.sync.down.b32 %0, %2, %3, %4, %1;",
    "shfl.sync.bfly.b32 %0, %2, %3, %4, %1;",
    "{ .reg .pred vote; setp.ne.u32 vote, %2, 0; vote.sync.ballot.b32 %0, vote, %1; }",
    "match.any.sync.b32 %0, %2, %1;",
    "redux.sync.add.u32 %0, %2, %1;",
    "redux.sync.min.s32 %0, %2, %1;",
    "redux.sync.max.s32 %0, %2, %1;",
    "redux.sync.min.u32 %0, %2, %1;",
    "redux.sync.max.u32 %0, %2, %1;",
    "redux.sync.and.b32 %0, %2, %1;",
    "redux.sync.or.b32 %0, %2, %1;",
    "redux.sync.xor.b32 %0, %2, %1;",
    "activemask.b32 %0;",
    "bar.warp.sync %0;",
    // A warp that has come here together stays together, so only the compiler must keep the order.
    "",
});
static_assert(warp_instructions.size() == static_cast<std::size_t>(WarpOp::lockstep) + 1);

}  // namespace

std::string print_warp_call(Spelling& spelling, const llvm::CallInst& call) {
  if (spelling.compute_capability() == 0) throw Unprintable("an operation on a warp");
  const WarpOp op = warp_op_of(call).value();
  std::vector<std::string> inputs;
  for (const llvm::Value* argument : call.args()) inputs.push_back(spelling.value(argument));
  // PTX takes the lanes that share a part of the warp as a mask, beside the last lane to read.
  if (is_shuffle(op)) {
    inputs.back() =
        fmt::format("(32u - {}) << 8 | {}u", inputs.back(), op == WarpOp::shuffle_up ? 0 : 31);
  }
  const bool orders_memory = call.getType()->isVoidTy();
  return fmt::format(R"(__asm__ __volatile__("{}" : {} : "r"({}){});)",
                     warp_instructions[static_cast<std::size_t>(op)],
                     orders_memory ? "" : fmt::format(R"("=r"({}))", spelling.value(&call)),
                     fmt::join(inputs, R"(), "r"()"), orders_memory ? R"( : "memory")" : "");
}

}  // namespace clyoke::compiler
