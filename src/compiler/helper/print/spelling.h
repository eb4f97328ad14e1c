#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/GlobalVariable.h>

#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

// How types and values are spelled in OpenCL C.
//
// Every value has a variable, and no name of the source is used, so none can collide. An integer is
// kept in the smallest unsigned type that holds it, with the spare bits zero. A truth value is a
// `bool`, and a vector of them is a vector of `uint` with all bits set for true.
namespace clyoke::compiler {

/// Its message says what OpenCL C cannot express. The printer adds the place.
class Unprintable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An attribute of a declared function: its OpenCL C, in which pointers are ulongs.
inline constexpr const char* definition_attribute = "clyoke-definition";

/// Whether the type fills the one that it is kept in.
bool is_native(const llvm::Type* type);
/// 1 for a scalar.
unsigned lanes_of(const llvm::Type* type);
std::string_view space_name(unsigned address_space);
std::string string_literal(llvm::StringRef text);

class Spelling {
 public:
  explicit Spelling(std::uint32_t compute_capability) : compute_capability_(compute_capability) {}

  /// For a CPU's driver. Clang's extensions allow vectors of 32 and 64 lanes, and give better code.
  static Spelling for_clang();
  bool is_for_clang() const { return is_for_clang_; }

  /// As in `Rewrite`. Above 0, the text may hold PTX.
  std::uint32_t compute_capability() const { return compute_capability_; }

  std::string type(const llvm::Type* type);
  /// Of the same size. For floating point it is the type itself.
  std::string signed_type(const llvm::Type* type);

  void give_name(const llvm::Value* value, std::string name) { names_[value] = std::move(name); }
  /// A variable or a literal, which needs no parentheses.
  std::string value(const llvm::Value* value);
  /// The number that an integer stands for.
  std::string as_unsigned(const llvm::Value* value);
  std::string as_signed(const llvm::Value* value);
  /// Brings an integer expression of either sign into the form that `type` is kept in.
  std::string wrapped(const llvm::Type* type, const std::string& expression);

  /// A vector with elements of another type.
  std::string converted(const std::string& type, const std::string& vector) const;

  /// An address as a pointer to `pointee`.
  std::string pointer(llvm::Value* address, std::string_view pointee, std::uint64_t skip = 0);

  /// Names for `type`, and for a struct of bytes, through which any memory may be accessed.
  std::string aliasing_type(const llvm::Type* type, llvm::Align align);
  std::string block_type(std::uint64_t bytes, llvm::Align align);

  void require_extension(std::string_view name) { extensions_.emplace(name); }

  void require_function(std::string_view definition) { functions_.emplace(definition); }

  /// The pragmas, functions and typedefs that all which was spelled so far needs.
  std::string preamble() const;
  /// The constant and local variables that were named so far.
  const llvm::SetVector<llvm::GlobalVariable*>& globals() const { return globals_; }

 private:
  std::string advance(const std::string& bytes, std::string_view space, llvm::Value* offset,
                      unsigned depth);
  std::string with_lanes(const std::string& element, const llvm::Type* type);
  std::string literal(const llvm::Constant& constant);
  std::string vector_literal(const llvm::Constant& constant);
  std::string real_literal(const llvm::ConstantFP& constant);

  std::uint32_t compute_capability_;
  bool is_for_clang_ = false;
  llvm::DenseMap<const llvm::Value*, std::string> names_;
  llvm::SetVector<llvm::GlobalVariable*> globals_;
  std::set<std::string> extensions_;
  std::set<std::string> typedefs_;
  std::set<std::string> functions_;
};

}  // namespace clyoke::compiler
