#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/footprint.h"

namespace llvm {
class CallBase;
class Function;
class Instruction;
class Value;
}  // namespace llvm

// The one form of IR that footprints, rewriting and printing start from. In it:
//  - the kernel calls only OpenCL's built-in functions and LLVM's intrinsics, and of those only
//    `printf` takes a pointer that is not to a private temporary;
//  - a CUDA kernel may also make the calls of warp/warp_calls.h;
//  - memory is touched only by load, store, atomicrmw, cmpxchg, and memcpy or memset of a constant
//    size;
//  - each of their addresses is an object, or `getelementptr i8, object, i64 offset`, where an
//    object is an argument, an alloca or a global variable. No other pointer values exist;
//  - each query of an id or a size has a constant dimension;
//  - loops are as the source wrote them, not rotated or unrolled, and in loop-simplify form.
namespace clyoke::compiler {

/// A module has this flag if its source turns FP_CONTRACT off anywhere.
inline constexpr const char* unfused_flag = "clyoke.unfused";

/// A module has this flag if its source is CUDA.
inline constexpr const char* cuda_flag = "clyoke.cuda";

/// On a pointer argument that debug information does not describe: the size of what it points at.
inline constexpr const char* element_bytes_attribute = "clyoke.element-bytes";

/// Brings a kernel, fresh from Clang, into normal form. If it cannot, or if the result could not be
/// printed, throws an `Obstacle`.
void normalize(llvm::Function& kernel);

struct AccessSite {
  llvm::Instruction* instruction = nullptr;
  /// Which of its operands is the address. A memcpy is two sites.
  unsigned operand = 0;
  llvm::Value* object = nullptr;
  /// An i64.
  llvm::Value* offset = nullptr;
  std::uint64_t bytes = 0;
};

/// The accesses of a kernel in normal form, in the order of `Footprint::accesses`.
std::vector<AccessSite> access_sites(llvm::Function& kernel);

/// An object's name in the source, and its sizes.
MemoryObject describe_object(const llvm::Value& object);

/// Where the user wrote it. Code from clyoke's own headers counts as the line that called it.
SourceLine place_of(const llvm::Instruction& instruction);

struct BuiltIn {
  /// Such as "get_global_id" or "min".
  std::string name;
  /// As OpenCL C spells them, such as "uint4".
  std::vector<std::string> parameter_types;
};

/// The OpenCL function that `call` calls, if it is one.
std::optional<BuiltIn> built_in_of(const llvm::CallBase& call);

}  // namespace clyoke::compiler
