#include "compiler/helper/frontend/scalar_of.h"

namespace clyoke::compiler {

std::optional<Scalar> scalar_of(clang::QualType type, const clang::ASTContext& ast) {
  if (type->isIncompleteType()) return std::nullopt;
  if (type->isBooleanType()) return Scalar::boolean;
  const bool is_real = type->isRealFloatingType();
  if (!is_real && !type->isIntegerType()) return std::nullopt;
  const bool is_signed = type->isSignedIntegerOrEnumerationType();
  switch (ast.getTypeSize(type)) {
    case 8:
      return is_signed ? Scalar::i8 : Scalar::u8;
    case 16:
      if (is_real) return Scalar::f16;
      return is_signed ? Scalar::i16 : Scalar::u16;
    case 32:
      if (is_real) return Scalar::f32;
      return is_signed ? Scalar::i32 : Scalar::u32;
    case 64:
      if (is_real) return Scalar::f64;
      return is_signed ? Scalar::i64 : Scalar::u64;
    default:
      return std::nullopt;
  }
}

}  // namespace clyoke::compiler
