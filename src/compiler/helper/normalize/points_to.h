#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

#include <set>
#include <vector>

namespace clyoke::compiler {

/// Which objects each pointer in a kernel may point into. Objects are numbered from 1 by their
/// tags, and 0 is the tag of null.
class PointsTo {
 public:
  using Tags = std::set<unsigned>;

  /// Throws an `Obstacle` at a pointer that comes from outside the kernel's own objects.
  explicit PointsTo(llvm::Function& kernel);

  Tags tags_of(const llvm::Value* pointer) const { return tags_.lookup(pointer); }
  llvm::Value* object(unsigned tag) const { return objects_[tag - 1]; }

 private:
  void add_object(llvm::Value& object);
  void add_constants(llvm::Instruction& user);
  /// For a load or a store of a pointer.
  void require_own_memory(const llvm::Instruction& access) const;
  /// Returns whether anything was new.
  bool propagate(llvm::Instruction& instruction);

  std::vector<llvm::Value*> objects_;
  llvm::DenseMap<const llvm::Value*, Tags> tags_;
  /// What a pointer may be that is loaded, or made from an integer. The key is an address space.
  llvm::DenseMap<unsigned, Tags> escaped_;
};

}  // namespace clyoke::compiler
