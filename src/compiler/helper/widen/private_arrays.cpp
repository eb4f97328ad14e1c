// Before: float a[8];       a[k]
// After:  float a[8][16];   a[k][lane]
//
// All lanes then find element k in one vector. An array that is used in pieces of several sizes
// becomes a[lane][8] instead.

#include <llvm/ADT/MapVector.h>

#include <algorithm>
#include <vector>

#include "compiler/helper/widen/marks.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

/// The size that all the accesses have and are aligned to, or 0.
std::uint64_t common_element(const std::vector<llvm::Use*>& uses) {
  std::uint64_t common = 0;
  for (llvm::Use* use : uses) {
    llvm::User* access = use->getUser();
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) return 0;
    const std::uint64_t bytes = llvm::getLoadStoreType(access)->getScalarSizeInBits() / 8;
    if (llvm::getLoadStoreAlignment(access) < std::max(bytes, 1UL) ||
        (common != 0 && bytes != common))
      return 0;
    common = bytes;
  }
  return common;
}

}  // namespace

void interleave_private_arrays(llvm::Function& kernel, unsigned lanes) {
  for (auto& [array, uses] : uses_of_private_arrays(kernel)) {
    const std::uint64_t element = common_element(uses);
    const std::uint64_t own_bytes = llvm::alignTo(describe_object(*array).bytes, array->getAlign());
    for (llvm::Use* use : uses) {
      auto* user = llvm::cast<llvm::Instruction>(use->getUser());
      llvm::IRBuilder<> builder(user);
      llvm::Value* offset = address_of(*use).offset;
      if (element != 0) offset = builder.CreateNSWMul(offset, builder.getInt64(lanes));
      llvm::Value* lane = builder.CreateNSWMul(
          emit_query(builder, lane_query, 0), builder.getInt64(element != 0 ? element : own_bytes));
      set_address(*use, {array, builder.CreateNSWAdd(offset, lane)});
    }
    repeat_array(*array, lanes);
    if (element != 0) set_mark(*array, interleaved_mark);
    array->setAlignment(std::max(array->getAlign(), llvm::Align(64)));
  }
}

}  // namespace clyoke::compiler
