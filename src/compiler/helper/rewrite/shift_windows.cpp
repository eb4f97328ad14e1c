// Before: *(x + offset)
// After:  *(x + (offset - window_begin))

#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {
namespace {

/// A window begins at any element, so a `float4` in a buffer of floats need no longer be aligned.
void limit_alignment(const AccessSite& site, llvm::Align most) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(site.instruction)) {
    load->setAlignment(std::min(load->getAlign(), most));
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(site.instruction)) {
    store->setAlignment(std::min(store->getAlign(), most));
  } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(site.instruction)) {
    const llvm::Align align = std::min(block->getParamAlign(site.operand).valueOrOne(), most);
    block->removeParamAttr(site.operand, llvm::Attribute::Alignment);
    block->addParamAttr(site.operand,
                        llvm::Attribute::getWithAlignment(block->getContext(), align));
  }
}

}  // namespace

void shift_windows(const HiddenArguments& hidden) {
  for (const AccessSite& site : access_sites(hidden.kernel())) {
    const auto* buffer = llvm::dyn_cast<llvm::Argument>(site.object);
    if (buffer == nullptr) continue;
    llvm::Value* begin = hidden.find(HiddenArgument::Kind::window_begin, buffer->getArgNo());
    if (begin == nullptr) continue;
    llvm::IRBuilder<> builder(site.instruction);
    set_address(site.instruction->getOperandUse(site.operand),
                {site.object, builder.CreateSub(site.offset, begin)});
    limit_alignment(site, buffer->getParamAlign().valueOrOne());
  }
}

}  // namespace clyoke::compiler
