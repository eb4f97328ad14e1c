#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/helper/footprint/translator.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/warp/warp_calls.h"

namespace clyoke::compiler {
namespace {

constexpr unsigned local_address_space = 3;

AccessKind kind_of_atomic(const llvm::AtomicRMWInst& atomic) {
  switch (atomic.getOperation()) {
    case llvm::AtomicRMWInst::Add:
    case llvm::AtomicRMWInst::Sub:
      return AccessKind::add;
    case llvm::AtomicRMWInst::FAdd:
      return AccessKind::add_float;
    case llvm::AtomicRMWInst::Min:
      return AccessKind::smin;
    case llvm::AtomicRMWInst::Max:
      return AccessKind::smax;
    case llvm::AtomicRMWInst::UMin:
      return AccessKind::umin;
    case llvm::AtomicRMWInst::UMax:
      return AccessKind::umax;
    case llvm::AtomicRMWInst::And:
      return AccessKind::bit_and;
    case llvm::AtomicRMWInst::Or:
      return AccessKind::bit_or;
    case llvm::AtomicRMWInst::Xor:
      return AccessKind::bit_xor;
    default:
      return AccessKind::exchange;
  }
}

AccessKind kind_of_site(const AccessSite& site) {
  if (const auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(site.instruction)) {
    return kind_of_atomic(*atomic);
  }
  if (llvm::isa<llvm::AtomicCmpXchgInst>(site.instruction)) return AccessKind::exchange;
  const bool is_read = llvm::isa<llvm::LoadInst>(site.instruction) ||
                       (llvm::isa<llvm::MemTransferInst>(site.instruction) && site.operand == 1);
  return is_read ? AccessKind::read : AccessKind::write;
}

MemoryAccess access_at(const AccessSite& site, Translator& translator) {
  const llvm::BasicBlock* block = site.instruction->getParent();
  MemoryAccess access{.kind = kind_of_site(site),
                      .bytes = site.bytes,
                      .offset = translator.node(site.offset),
                      .place = place_of(*site.instruction)};
  access.uses_result = access.kind != AccessKind::read && !site.instruction->use_empty();
  const std::optional<GuardId> guard = translator.guard_of(block);
  if (!guard) return access;
  access.guard = *guard;
  access.loop = translator.loop_of(block);
  auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(site.instruction);
  if (atomic != nullptr && atomic->getOperation() == llvm::AtomicRMWInst::Add &&
      translator.is_reducible()) {
    access.addend = translator.node(atomic->getValOperand());
  }
  return access;
}

/// Whether a barrier could order anything: a write, and another access to the same buffer or
/// another turn of the same.
bool may_exchange(const Footprint& footprint) {
  return llvm::any_of(footprint.accesses, [&](const MemoryAccess& write) {
    if (write.kind == AccessKind::read || !footprint.objects[write.object].argument) return false;
    if (write.loop || write.uses_result) return true;
    return llvm::any_of(footprint.accesses, [&](const MemoryAccess& other) {
      return &other != &write && other.object == write.object;
    });
  });
}

}  // namespace

Footprint extract_footprint(llvm::Function& kernel) {
  Footprint footprint;
  const std::vector<AccessSite> sites = access_sites(kernel);
  Translator translator(kernel, sites, footprint);

  llvm::DenseMap<const llvm::Value*, std::uint32_t> objects;
  for (const AccessSite& site : sites) {
    const auto [entry, is_new] = objects.try_emplace(site.object, footprint.objects.size());
    if (is_new) footprint.objects.push_back(describe_object(*site.object));
    footprint.accesses.push_back(access_at(site, translator));
    footprint.accesses.back().object = entry->second;
    footprint.shares_memory =
        footprint.shares_memory ||
        site.object->getType()->getPointerAddressSpace() == local_address_space;
  }
  footprint.shares_memory =
      footprint.shares_memory || uses_warp(kernel) ||
      (llvm::any_of(llvm::instructions(kernel), is_barrier) && may_exchange(footprint));
  mark_swap_loops(translator.loops(), sites, footprint);
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    // PTX may look at its thread, or exchange values with others.
    if (call != nullptr && call->isInlineAsm()) footprint.shares_memory = true;
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || callee->getName() != "printf") continue;
    footprint.prints.push_back(translator.guard_of(instruction.getParent()).value_or(always));
  }
  footprint.is_grid_stride = is_grid_stride(translator, footprint);
  return footprint;
}

}  // namespace clyoke::compiler
