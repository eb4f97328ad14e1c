// Chooses how many work-items a wave has. One register of them leaves a processor waiting for each
// result of a chain, so a wave fills several where their values still fit the registers.

#include <algorithm>
#include <bit>
#include <vector>

#include "compiler/helper/footprint/swap_loops.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/widen/marks.h"
#include "compiler/helper/widen/passes.h"
#include "compiler/helper/widen/shapes.h"

namespace clyoke::compiler {
namespace {

constexpr unsigned fewest_lanes = 4;
/// In instructions times registers. The driver takes about half a second for that many.
constexpr unsigned quick_to_compile = 2400;
/// Beyond this, it takes longer than most runs would gain.
constexpr unsigned most_widened_instructions = 10'000;
/// Private arrays of a wave that still fit a core's cache.
constexpr std::uint64_t cached_bytes = 32 << 10;
constexpr std::uint64_t most_wave_bytes = 16 << 20;

bool belongs_to_retry(const llvm::Instruction& access, const Flow& flow,
                      const llvm::DominatorTree& dominators) {
  const llvm::Loop* loop = flow.loops().getLoopFor(access.getParent());
  if (!access.hasMetadata(swap_loop_mark) || loop == nullptr) return false;
  const bool is_first_guess = llvm::isa<llvm::LoadInst>(access) && !loop->isInnermost();
  return is_first_guess || only_retries_swap(*loop, dominators);
}

/// If that is all that happens to some memory, no work-item can be waiting for another to undo it.
bool counts_up(const llvm::Instruction& access) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access);
  const auto* addend =
      update != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(update->getOperand(1)) : nullptr;
  return addend != nullptr && addend->getValue().isStrictlyPositive() &&
         update->getOperation() == llvm::AtomicRMWInst::Add;
}

/// Whether some lanes of a wave may stand still while others are in a loop around the block.
bool may_leave_lanes_waiting(const llvm::BasicBlock* block, const Flow& flow) {
  for (const llvm::Loop* loop = flow.loops().getLoopFor(block); loop != nullptr;
       loop = loop->getParentLoop()) {
    const FlowNode* node = &flow.node_of(*loop);
    if (node->diverges) return true;
    while (node != nullptr && node->reach != Reach::some) node = node->parent;
    if (node != nullptr) return true;
  }
  return false;
}

/// In a wave, a work-item that spins would hold up the one that it waits for.
void refuse_waiting_loops(llvm::Function& kernel, const Flow& flow) {
  const llvm::DominatorTree dominators(kernel);
  const std::vector<AccessSite> sites = access_sites(kernel);
  const auto may_signal = [](const llvm::Instruction& it) {
    return it.isAtomic() || it.isVolatile();
  };
  for (const AccessSite& site : sites) {
    const llvm::Instruction& access = *site.instruction;
    if (!may_signal(access) || access.use_empty() || llvm::isa<llvm::AllocaInst>(site.object) ||
        !may_leave_lanes_waiting(access.getParent(), flow) ||
        belongs_to_retry(access, flow, dominators)) {
      continue;
    }
    const auto does_more_than_count = [&](const AccessSite& other) {
      return other.object == site.object && may_signal(*other.instruction) &&
             !counts_up(*other.instruction);
    };
    if (llvm::any_of(sites, does_more_than_count))
      throw Obstacle(access, "a loop that may wait for another work-item");
  }
}

/// What bears on the choice.
struct KernelTraits {
  unsigned vector_instructions = 0;
  /// Those of them that give doubles.
  unsigned double_instructions = 0;
  unsigned accesses = 0;
  unsigned widest_access_bits = 0;
  /// Gathers, scatters and atomics, which take the same time for each lane in any wave.
  unsigned scattered_accesses = 0;
  /// The registers that an innermost loop holds from one turn to the next, for one register of
  /// lanes.
  unsigned loop_registers = 0;
  bool has_divergent_loop = false;
};

unsigned registers_held(const llvm::Loop& loop, const Shapes& shapes) {
  llvm::SmallPtrSet<const llvm::Value*, 16> held;
  for (const llvm::PHINode& phi : loop.getHeader()->phis()) held.insert(&phi);
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      for (const llvm::Value* operand : instruction.operand_values()) {
        if (!llvm::isa<llvm::PHINode>(instruction) && loop.isLoopInvariant(operand))
          held.insert(operand);
      }
    }
  }
  unsigned registers = 0;
  for (const llvm::Value* value : held) {
    if (!shapes.of(value).stride) registers += value->getType()->getScalarSizeInBits() > 32 ? 2 : 1;
  }
  return registers;
}

KernelTraits traits_of(llvm::Function& kernel, const Shapes& shapes) {
  KernelTraits traits;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (!shapes.of(&instruction).stride && !instruction.getType()->isPointerTy()) {
      ++traits.vector_instructions;
      if (instruction.getType()->isDoubleTy()) ++traits.double_instructions;
    }
  }
  for (const AccessSite& site : access_sites(kernel)) {
    const Shape shape = shapes.of(site.offset);
    if (shape.is_uniform() && !site.instruction->isAtomic()) continue;
    ++traits.accesses;
    traits.widest_access_bits =
        std::max(traits.widest_access_bits, static_cast<unsigned>(8 * site.bytes));
    if (!shape.stride) ++traits.scattered_accesses;
  }
  for (const llvm::Loop* loop : shapes.flow().loops().getLoopsInPreorder()) {
    traits.loop_registers = std::max(traits.loop_registers, registers_held(*loop, shapes));
    traits.has_divergent_loop = traits.has_divergent_loop || shapes.flow().node_of(*loop).diverges;
  }
  return traits;
}

unsigned lanes_for(const KernelTraits& traits, unsigned register_lanes) {
  constexpr unsigned work_per_access = 12;
  const unsigned floats_in_value =
      3 * traits.double_instructions > traits.vector_instructions ? 2 : 1;
  // An instruction for bytes or shorts has room for more lanes.
  unsigned registers = 32 / std::clamp(traits.widest_access_bits, 8U, 32U);
  if (traits.loop_registers > 0 || traits.vector_instructions > work_per_access * traits.accesses)
    registers = 4;
  // The slowest lane of a wave keeps all the others in a divergent loop.
  if (traits.has_divergent_loop)
    registers = std::min(registers, traits.scattered_accesses > 0 ? 1U : 2U);
  const unsigned register_count = register_lanes >= 16 ? 32 : 16;
  while (registers > 1 && (registers * traits.loop_registers > register_count * floats_in_value ||
                           registers * traits.vector_instructions > quick_to_compile)) {
    registers /= 2;
  }
  return std::max(registers * register_lanes / floats_in_value, fewest_lanes);
}

}  // namespace

WaveSize choose_wave_size(llvm::Function& kernel, unsigned register_lanes, std::uint64_t row) {
  const llvm::Instruction& start = *start_of(kernel);
  if (row < fewest_lanes) throw Obstacle(start, "work-groups of fewer than 4 work-items");
  const Shapes shapes(kernel, register_lanes);
  refuse_waiting_loops(kernel, shapes.flow());
  const KernelTraits traits = traits_of(kernel, shapes);
  if (traits.vector_instructions > most_widened_instructions) {
    throw Obstacle(start, "too much code to compile in vectors");
  }
  std::uint64_t private_bytes = 0;
  for (const auto& [array, uses] : uses_of_private_arrays(kernel)) {
    private_bytes += describe_object(*array).bytes;
    if (private_bytes * register_lanes > most_wave_bytes) {
      throw Obstacle(*llvm::cast<llvm::Instruction>(uses.front()->getUser()),
                     "a very large private array");
    }
  }
  unsigned lanes = lanes_for(traits, register_lanes);
  while (lanes > register_lanes &&
         (lanes * private_bytes > cached_bytes || (row != UINT64_MAX && row % lanes != 0))) {
    lanes /= 2;
  }
  return {static_cast<unsigned>(
              std::min<std::uint64_t>(lanes, std::bit_ceil(std::min<std::uint64_t>(row, 64)))),
          register_lanes};
}

}  // namespace clyoke::compiler
