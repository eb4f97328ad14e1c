#include "compiler/helper/print/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

[[noreturn]] void reject_type(const llvm::Type* type) {
  std::string name;
  llvm::raw_string_ostream(name) << *type;
  throw Unprintable("a value of type " + name);
}

unsigned container_bits(const llvm::Type* type) {
  if (type->isVectorTy() && type->isIntOrIntVectorTy(1)) return 32;
  return std::bit_ceil(std::max(type->getScalarSizeInBits(), 8U));
}

}  // namespace

bool is_native(const llvm::Type* type) {
  return type->getScalarSizeInBits() == container_bits(type);
}

unsigned lanes_of(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

std::string_view space_name(unsigned address_space) {
  constexpr std::array<std::string_view, 4> names{"private", "global", "constant", "local"};
  if (address_space >= names.size()) throw Unprintable("a generic pointer");
  return names[address_space];
}

std::string string_literal(llvm::StringRef text) {
  std::string literal = "\"";
  for (const char letter : text) {
    // Question marks could form a trigraph.
    if (llvm::isPrint(letter) && letter != '"' && letter != '\\' && letter != '?') {
      literal += letter;
    } else {
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    }
  }
  return literal + '"';
}

Spelling Spelling::for_clang() {
  Spelling spelling(0);
  spelling.is_for_clang_ = true;
  return spelling;
}

std::string Spelling::with_lanes(const std::string& element, const llvm::Type* type) {
  if (!type->isVectorTy()) return element;
  const unsigned lanes = lanes_of(type);
  if (!is_native(type) && !type->isIntOrIntVectorTy(1)) reject_type(type);
  if (llvm::is_contained({2U, 3U, 4U, 8U, 16U}, lanes)) return element + std::to_string(lanes);
  if (!is_for_clang_ || (lanes != 32 && lanes != 64)) reject_type(type);
  const auto define = [&](const std::string& scalar) {
    // The # sorts it before the typedefs that build on it.
    typedefs_.insert(
        fmt::format("#define as_{0}_x{1}(x) __builtin_astype((x), {0}_x{1})\n"
                    "typedef {0} {0}_x{1} __attribute__((ext_vector_type({1})));\n",
                    scalar, lanes));
  };
  define(element);
  if (type->isIntOrIntVectorTy()) define("u" + element);
  return fmt::format("{}_x{}", element, lanes);
}

std::string Spelling::converted(const std::string& type, const std::string& vector) const {
  return is_for_clang_ ? fmt::format("__builtin_convertvector({}, {})", vector, type)
                       : fmt::format("convert_{}({})", type, vector);
}

std::string Spelling::type(const llvm::Type* type) {
  if (type->isIntegerTy(1)) return "bool";
  return (type->isIntOrIntVectorTy() ? "u" : "") + signed_type(type);
}

std::string Spelling::signed_type(const llvm::Type* type) {
  const llvm::Type* scalar = type->getScalarType();
  if (scalar->isFloatTy()) return with_lanes("float", type);
  if (scalar->isDoubleTy()) {
    require_extension("cl_khr_fp64");
    return with_lanes("double", type);
  }
  if (scalar->isHalfTy()) {
    require_extension("cl_khr_fp16");
    return with_lanes("half", type);
  }
  if (!scalar->isIntegerTy() || container_bits(type) > 64) reject_type(type);
  constexpr std::array<const char*, 4> names{"char", "short", "int", "long"};
  return with_lanes(names[llvm::Log2_32(container_bits(type) / 8)], type);
}

std::string Spelling::value(const llvm::Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant != nullptr && !llvm::isa<llvm::GlobalVariable>(value)) return literal(*constant);
  return names_.try_emplace(value, fmt::format("v{}", names_.size())).first->second;
}

std::string Spelling::as_unsigned(const llvm::Value* value) {
  const llvm::Type* type = value->getType();
  if (is_native(type)) return this->value(value);
  return fmt::format(fmt::runtime(type->isVectorTy() ? "({} & 1u)" : "((ulong){})"),
                     this->value(value));
}

std::string Spelling::as_signed(const llvm::Value* value) {
  const llvm::Type* type = value->getType();
  if (type->isVectorTy()) return fmt::format("as_{}({})", signed_type(type), this->value(value));
  if (is_native(type)) return fmt::format("({}){}", signed_type(type), this->value(value));
  return fmt::format("((long)((ulong){0} << {1}) >> {1})", this->value(value),
                     64 - type->getScalarSizeInBits());
}

std::string Spelling::wrapped(const llvm::Type* type, const std::string& expression) {
  if (type->isVectorTy()) return fmt::format("as_{}({})", this->type(type), expression);
  // Assignment converts a scalar.
  if (is_native(type)) return expression;
  return fmt::format("({}) & {:#x}ul", expression,
                     llvm::maskTrailingOnes<std::uint64_t>(type->getScalarSizeInBits()));
}

std::string Spelling::pointer(llvm::Value* address, std::string_view pointee, std::uint64_t skip) {
  const auto [object, offset] = address_of(address);
  if (!llvm::isa<llvm::Argument, llvm::AllocaInst, llvm::GlobalVariable>(object)) {
    throw Unprintable("a pointer that points into no buffer or array");
  }
  if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object)) globals_.insert(variable);
  const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
  const bool is_struct = argument != nullptr && argument->hasByValAttr();
  const std::string_view space = space_name(address->getType()->getPointerAddressSpace());
  std::string bytes = fmt::format("({} char*){}{}", space, is_struct ? "&" : "", value(object));
  constexpr unsigned most_depth = 6;
  bytes = advance(bytes, space, offset, most_depth);
  if (skip != 0) bytes += fmt::format(" + {}", skip);
  return fmt::format("({} {}*)({})", space, pointee, bytes);
}

/// Steps by whole elements as the source did, since drivers vectorise that better than a sum of
/// bytes. The start of a window comes off first, so that this is done once for all work-items.
std::string Spelling::advance(const std::string& bytes, std::string_view space, llvm::Value* offset,
                              unsigned depth) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* first = nullptr;
  llvm::Value* second = nullptr;
  if (pattern::match(offset, pattern::m_Zero())) return bytes;
  if (depth > 0 && pattern::match(offset, pattern::m_NSWAdd(pattern::m_Value(first),
                                                            pattern::m_Value(second)))) {
    return advance(advance(bytes, space, first, depth - 1), space, second, 0);
  }
  if (depth > 0 && space == "global" &&
      pattern::match(offset, pattern::m_Sub(pattern::m_Value(first), pattern::m_Value(second))) &&
      llvm::isa<llvm::Argument>(second)) {
    return advance(fmt::format("{} - {}", bytes, as_signed(second)), space, first, depth - 1);
  }
  constexpr std::uint64_t largest_element = 1 << 20;
  std::uint64_t size = 0;
  if (pattern::match(offset,
                     pattern::m_NSWMul(pattern::m_Value(first), pattern::m_ConstantInt(size))) &&
      size > 1 && size <= largest_element) {
    return fmt::format("({0} char*)(({0} char(*)[{1}])({2}) + {3})", space, size, bytes,
                       as_signed(first));
  }
  return fmt::format("{} + {}", bytes, as_signed(offset));
}

std::string Spelling::aliasing_type(const llvm::Type* type, llvm::Align align) {
  const std::string plain = this->type(type);
  std::string name = fmt::format("any_{}_{}", plain, align.value());
  typedefs_.insert(fmt::format("typedef {} __attribute__((may_alias, aligned({}))) {};\n", plain,
                               align.value(), name));
  return name;
}

std::string Spelling::block_type(std::uint64_t bytes, llvm::Align align) {
  std::string name = fmt::format("block_{}_{}", bytes, align.value());
  typedefs_.insert(fmt::format(
      "typedef struct __attribute__((may_alias, aligned({}))) {{ uchar bytes[{}]; }} {};\n",
      align.value(), bytes, name));
  return name;
}

std::string Spelling::preamble() const {
  std::string text;
  for (const std::string& extension : extensions_) {
    text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
  }
  return fmt::format("{}{}{}", text, fmt::join(typedefs_, ""), fmt::join(functions_, ""));
}

std::string Spelling::literal(const llvm::Constant& constant) {
  llvm::Type* type = constant.getType();
  const std::string name = this->type(type);
  if (llvm::isa<llvm::UndefValue>(constant)) return literal(*llvm::Constant::getNullValue(type));
  if (llvm::isa<llvm::ConstantExpr>(constant)) throw Unprintable("an address as a number");
  if (type->isVectorTy()) return vector_literal(constant);
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) return real_literal(*real);
  const std::uint64_t number = llvm::cast<llvm::ConstantInt>(constant).getZExtValue();
  if (name == "uint") return fmt::format("{}u", number);
  if (name == "ulong") return fmt::format("{}ul", number);
  return fmt::format("(({}){})", name, number);
}

std::string Spelling::vector_literal(const llvm::Constant& constant) {
  const llvm::Type* type = constant.getType();
  std::vector<std::string> lanes;
  for (unsigned lane = 0; lane < lanes_of(type); ++lane) {
    const llvm::Constant& element = *constant.getAggregateElement(lane);
    if (is_native(type)) {
      lanes.push_back(literal(element));
    } else {
      lanes.emplace_back(element.isOneValue() ? "~0u" : "0");
    }
  }
  if (llvm::all_equal(lanes)) lanes.resize(1);
  return fmt::format("(({})({}))", this->type(type), fmt::join(lanes, ", "));
}

std::string Spelling::real_literal(const llvm::ConstantFP& constant) {
  const llvm::APFloat& number = constant.getValueAPF();
  const llvm::Type* type = constant.getType();
  if (!number.isFinite() || type->isHalfTy()) {
    return fmt::format(
        "as_{}({})", this->type(type),
        literal(*llvm::ConstantInt::get(constant.getContext(), number.bitcastToAPInt())));
  }
  return fmt::format("({:a}{})", number.convertToDouble(), type->isFloatTy() ? "f" : "");
}

}  // namespace clyoke::compiler
