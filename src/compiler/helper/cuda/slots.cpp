#include "compiler/helper/cuda/slots.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>
#include <fmt/core.h>

#include "compiler/helper/frontend/scalar_of.h"

namespace clyoke::compiler::cuda {
namespace {

/// Nobody would type more values than this.
constexpr std::size_t most_parts = 128;

/// The headers annotate `float3` and `__half` with the names that job files have for them.
std::optional<VectorType> numbers_in(clang::QualType type, const clang::ASTContext& ast) {
  if (const auto scalar = scalar_of(type, ast)) return VectorType{*scalar};
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const auto* name = record != nullptr ? record->getAttr<clang::AnnotateAttr>() : nullptr;
  const auto named = name != nullptr ? vector_type_named(name->getAnnotation()) : std::nullopt;
  return named ? std::optional(named->packed()) : std::nullopt;
}

Slot::Part value_part(std::string name, clang::QualType type, const clang::ASTContext& ast) {
  type = type.getUnqualifiedType();
  Slot::Part part{
      {.name = std::move(name), .type_name = type.getAsString(ast.getPrintingPolicy())}};
  if (type->isIncompleteType() || type->isFunctionType()) return part;
  part.signature.type = numbers_in(type, ast);
  if (const auto& numbers = part.signature.type; numbers && numbers->lanes == 1) {
    part.signature.type_name = name_of(numbers->scalar);
  }
  part.signature.size = ast.getTypeSizeInChars(type).getQuantity();
  part.alignment = ast.getTypeAlignInChars(type).getQuantity();
  return part;
}

Slot::Part pointer_part(std::string name, clang::QualType pointee, const clang::ASTContext& ast) {
  const clang::ConstantArrayType* row = ast.getAsConstantArrayType(pointee);
  pointee = ast.getBaseElementType(pointee);
  Slot::Part part = value_part(std::move(name), pointee, ast);
  part.signature.passing = Passing::global_pointer;
  part.signature.is_const = pointee.isConstQualified();
  if (row != nullptr) part.signature.row_length = ast.getConstantArrayElementCount(row);
  return part;
}

class PartCollector {
 public:
  explicit PartCollector(const clang::ASTContext& ast) : ast_(ast) {}

  std::vector<Slot::Part> parts;

  /// Returns false if the type cannot be taken apart.
  bool add(const std::string& name, clang::QualType type, std::uint64_t offset) {
    if (const clang::ConstantArrayType* array = ast_.getAsConstantArrayType(type)) {
      const std::uint64_t size = ast_.getTypeSizeInChars(array->getElementType()).getQuantity();
      for (std::uint64_t i = 0; i < array->getZExtSize(); ++i) {
        if (!add(fmt::format("{}_{}", name, i), array->getElementType(), offset + i * size)) {
          return false;
        }
      }
      return true;
    }
    const auto numbers = numbers_in(type, ast_);
    if (type->isPointerType() || type->isReferenceType()) {
      parts.push_back(pointer_part(name, type->getPointeeType(), ast_));
    } else if (numbers && numbers->lanes == 1) {
      parts.push_back(value_part(name, type, ast_));
    } else {
      return add_members(name, type->getAsCXXRecordDecl(), offset);
    }
    parts.back().offset = offset;
    return parts.size() <= most_parts;
  }

 private:
  bool add_members(const std::string& name, const clang::CXXRecordDecl* record,
                   std::uint64_t offset) {
    if (record == nullptr || record->isUnion() || record->isDynamicClass()) return false;
    const clang::ASTRecordLayout& layout = ast_.getASTRecordLayout(record);
    const auto add_base = [&](const clang::CXXBaseSpecifier& base) {
      const clang::CXXRecordDecl* inner = base.getType()->getAsCXXRecordDecl();
      return add_members(name, inner, offset + layout.getBaseClassOffset(inner).getQuantity());
    };
    const auto add_field = [&](const clang::FieldDecl* field) {
      const std::string own = field->getName().empty() ? "" : "_" + field->getNameAsString();
      return !field->isBitField() &&
             add(name + own, field->getType(),
                 offset + layout.getFieldOffset(field->getFieldIndex()) / 8);
    };
    return llvm::all_of(record->bases(), add_base) && llvm::all_of(record->fields(), add_field);
  }

  const clang::ASTContext& ast_;
};

std::optional<Slot> by_value(const std::string& name, const clang::ValueDecl& declaration) {
  PartCollector collector(declaration.getASTContext());
  if (!collector.add(name, declaration.getType(), 0)) return std::nullopt;
  const bool is_split = collector.parts.size() != 1 || collector.parts[0].signature.name != name;
  return Slot{.parts = std::move(collector.parts), .is_split = is_split};
}

Slot in_buffer(const std::string& name, const clang::VarDecl& variable) {
  const clang::ASTContext& ast = variable.getASTContext();
  const clang::ArrayType* array = ast.getAsArrayType(variable.getType());
  const clang::ConstantArrayType* sized = ast.getAsConstantArrayType(variable.getType());
  Slot::Part part = pointer_part(name, ast.getBaseElementType(variable.getType()), ast);
  if (variable.hasAttr<clang::CUDASharedAttr>()) {
    // Kernels cast it to any type.
    part.signature.passing = Passing::local_pointer;
    part.alignment = 16;
  } else if (array == nullptr || sized != nullptr) {
    part.signature.declared_count = sized != nullptr ? ast.getConstantArrayElementCount(sized) : 1;
  }
  if (variable.hasAttr<clang::CUDAConstantAttr>()) {
    part.signature.passing = Passing::constant_pointer;
    part.signature.is_const = true;
  }
  return {.parts = {std::move(part)}, .is_in_buffer = true};
}

}  // namespace

Slot describe_parameter(const clang::ParmVarDecl& parameter) {
  std::string name = parameter.getNameAsString();
  if (name.empty()) name = fmt::format("unnamed{}", parameter.getFunctionScopeIndex());
  return by_value(name, parameter)
      .value_or(Slot{{value_part(name, parameter.getType(), parameter.getASTContext())}});
}

Variable describe_variable(const clang::VarDecl& variable) {
  const clang::ASTContext& ast = variable.getASTContext();
  const clang::QualType type = variable.getType();
  const clang::Expr* initializer = variable.getAnyInitializer();
  const auto* construction = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(initializer);
  Variable result{.name = variable.getNameAsString()};
  result.has_initializer =
      initializer != nullptr && (construction == nullptr || construction->getNumArgs() > 0);
  result.is_fixed = result.has_initializer && ast.getBaseElementType(type).isConstQualified();

  // Kernels may change a `__device__` variable, but no buffer can hold pointers.
  const std::optional<Slot> value =
      variable.hasAttr<clang::CUDASharedAttr>() || type->isIncompleteType()
          ? std::nullopt
          : by_value(result.name, variable);
  const auto is_pointer = [](const Slot::Part& it) {
    return it.signature.passing != Passing::value;
  };
  const bool is_value =
      value && (llvm::any_of(value->parts, is_pointer) ||
                (variable.hasAttr<clang::CUDAConstantAttr>() && !type->isArrayType()));
  result.slot = is_value ? *value : in_buffer(result.name, variable);
  return result;
}

}  // namespace clyoke::compiler::cuda
