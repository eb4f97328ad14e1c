#include "compiler/helper/widen/routines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "compiler/helper/print/spelling.h"

namespace clyoke::compiler {
namespace {

/// A body that needs what a macro of the driver's compiler announces. The last needs nothing.
struct RoutineBody {
  std::string macro;
  std::string text;
};
using RoutineBodies = std::vector<RoutineBody>;

enum class Touches : std::uint8_t { nothing, reads, writes };

constexpr const char* avx2 = "__AVX2__";
/// Every processor that has this has the parts for bytes and for masks too.
constexpr const char* avx512 = "__AVX512VL__";

/// The parameters are called a, b, c and d. A pointer arrives as a ulong.
llvm::Function* define_routine(llvm::Module& module, const std::string& name,
                               llvm::FunctionType* type, const RoutineBodies& bodies,
                               Touches touches) {
  Spelling spelling(0);
  std::vector<std::string> parameters;
  for (const llvm::Type* parameter : type->params()) {
    parameters.push_back(fmt::format("{} {:c}",
                                     parameter->isPointerTy() ? "ulong" : spelling.type(parameter),
                                     'a' + parameters.size()));
  }
  const llvm::Type* result = type->getReturnType();
  std::string text = fmt::format("static inline __attribute__((always_inline)) {} {}({}) {{\n",
                                 result->isVoidTy() ? "void" : spelling.type(result), name,
                                 fmt::join(parameters, ", "));
  text += "#if 0\n";
  for (const auto& [macro, body] : bodies) {
    text += fmt::format("{}{}\n  {}\n", macro.empty() ? "#else" : "#elif defined ", macro, body);
  }
  auto* routine = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  routine->addFnAttr(definition_attribute, text + "#endif\n}\n");
  routine->setDoesNotThrow();
  routine->setWillReturn();
  if (touches == Touches::nothing) routine->setDoesNotAccessMemory();
  if (touches == Touches::reads) routine->setOnlyReadsMemory();
  return routine;
}

llvm::Value* call_routine(llvm::IRBuilder<>& builder, std::string name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Value*> arguments, const RoutineBodies& bodies,
                          Touches touches) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  std::vector<llvm::Type*> types;
  name = "clyoke_" + name;
  for (const llvm::Value* argument : arguments) {
    llvm::Type* type = types.emplace_back(argument->getType());
    name += '_' + (type->isPointerTy() ? std::string(space_name(type->getPointerAddressSpace()))
                                       : Spelling(0).type(type));
  }
  llvm::Function* routine = module.getFunction(name);
  if (routine == nullptr) {
    routine = define_routine(module, name, llvm::FunctionType::get(result, types, false), bodies,
                             touches);
  }
  return builder.CreateCall(routine, arguments);
}

/// The lanes of an access, and the words that its bodies are written in.
class AccessWords {
 public:
  AccessWords(const llvm::Type* element, const MaskPiece& mask)
      : bits(element->getScalarSizeInBits()),
        lanes(lanes_of(mask.vector->getType())),
        element_(Spelling(0).signed_type(element)) {}

  /// {T} is a signed element and {V} a vector of them.
  std::string spell(const std::string& text) const {
    const std::string vector = element_ + std::to_string(lanes);
    return fmt::format(fmt::runtime(text), fmt::arg("T", element_), fmt::arg("V", vector),
                       fmt::arg("N", lanes));
  }
  /// Runs `statement` for each lane k whose bit is set in the parameter `set`.
  static std::string each_lane(char set, const std::string& statement) {
    return fmt::format(
        "typedef {{T}} __attribute__((may_alias, aligned(1))) any;\n  _Pragma(\"nounroll\") "
        "for (; {0}; {0} &= {0} - 1) {{{{ const int k = __builtin_ctz({0}); {1}; }}}}\n  ",
        set, statement);
  }

  const unsigned bits;
  const unsigned lanes;

 private:
  std::string element_;
};

/// The x86 function's name for 8, 16, 32 or 64 bits.
std::string_view by_width(unsigned bits, const std::array<std::string_view, 4>& names) {
  return names.at(llvm::Log2_32(bits / 8));
}

/// Adds the bodies for a masked load or store, in which `data` is the vector that is stored or that
/// fills the idle lanes. The pointer, the mask and its bits are a, b and c.
RoutineBodies masked_bodies(const AccessWords& words, const std::string& verb,
                            const std::string& data) {
  const bool loads = verb == "load";
  const unsigned width = words.bits * words.lanes;
  const std::string start = loads ? "return as_u{V}(" : "(";
  RoutineBodies bodies;
  if (width >= 128) {
    bodies.push_back(
        {avx512, fmt::format("{}__builtin_ia32_{}dqu{}{}_mask((void*)a, as_{{V}}({}), c));", start,
                             verb, by_width(words.bits, {"qi", "hi", "si", "di"}), width, data)});
  }
  if (words.bits >= 32 && width >= 128 && width <= 256) {
    bodies.push_back({avx2, fmt::format("{}__builtin_ia32_mask{}{}{}((void*)a, "
                                        "__builtin_convertvector(as_int{{N}}(b), {{V}}){}));",
                                        start, verb, words.bits == 32 ? 'd' : 'q',
                                        width == 256 ? "256" : "", loads ? "" : ", as_{V}(d)")});
  }
  return bodies;
}

/// The x86 gather of 32 or 64 bits, from the index `i`. Empty if there is none of that size.
std::string x86_gather(bool has_mask_registers, unsigned bits, unsigned index_bits, unsigned lanes,
                       unsigned scale) {
  const unsigned width = lanes * std::max(bits, index_bits);
  const std::string vector = fmt::format("{}{}", bits == 32 ? "int" : "long", lanes);
  if (has_mask_registers && width == 512) {
    return fmt::format("__builtin_ia32_gather{}iv{}(({})0, (void*)a, i, d, {})",
                       index_bits == 32 ? 's' : 'd', bits == 32 ? "16si" : "8di", vector, scale);
  }
  if (has_mask_registers || width != 256) return "";
  return fmt::format(
      "__builtin_ia32_gather{0}_{1}256(({2})0, (void*)a, i, __builtin_convertvector(as_int{3}(c), "
      "{2}), {4})",
      index_bits == 32 ? 'd' : 'q', bits == 32 ? 'd' : 'q', vector, lanes, scale);
}

std::string gather_body(const AccessWords& words, const IndexedAddress& from,
                        bool has_mask_registers) {
  const unsigned index_bits = from.index->getType()->getScalarSizeInBits();
  const std::string index = fmt::format("{}{{N}}", index_bits == 32 ? "int" : "long");
  const bool is_narrow = words.bits < 32;
  const std::string gather = x86_gather(has_mask_registers, std::max(words.bits, 32U), index_bits,
                                        words.lanes, is_narrow ? 4 : from.scale);
  if (gather.empty() || (is_narrow && from.scale > 4)) return "";
  if (!is_narrow) return fmt::format("{0} i = as_{0}(b);\n  return as_u{{V}}({1});", index, gather);
  // The aligned word around an element lies in the same page, so reading it cannot fault.
  const unsigned shift = 2 - llvm::Log2_32(from.scale);
  return fmt::format(
      "const uint{{N}} byte = (__builtin_convertvector(b, uint{{N}}) * {3}u & 3u) + (uint)(a & "
      "3);\n  "
      "{0} i = (as_{0}(b) >> {2}) + __builtin_convertvector(byte >> 2, {0});\n  a &= ~3ul;\n  "
      "return __builtin_convertvector(as_uint{{N}}({1}) >> byte * 8, u{{V}});",
      index, gather, shift, from.scale);
}

RoutineBodies spelled(const AccessWords& words, RoutineBodies bodies, const std::string& portable) {
  std::erase_if(bodies, [](const RoutineBody& body) { return body.text.empty(); });
  bodies.push_back({"", portable});
  for (RoutineBody& body : bodies) body.text = words.spell(body.text);
  return bodies;
}

/// LLVM's names for them. A driver's own vector versions can take 20 instructions for its one.
const std::map<std::string_view, std::string_view>& exact_functions() {
  static const std::map<std::string_view, std::string_view> names{
      {"sqrt", "sqrt"},      {"fma", "fma"},   {"fmuladd", "fma"}, {"fabs", "fabs"},
      {"floor", "floor"},    {"ceil", "ceil"}, {"trunc", "trunc"}, {"rint", "rint"},
      {"popcount", "ctpop"}, {"clz", ""}};
  return names;
}

}  // namespace

llvm::Value* call_mask_bits(llvm::IRBuilder<>& builder, llvm::Value* mask) {
  const unsigned lanes = lanes_of(mask->getType());
  RoutineBodies bodies;
  if (lanes == 16) bodies.push_back({avx512, "return __builtin_ia32_cvtd2mask512(as_int16(a));"});
  if (lanes == 8) bodies.push_back({avx2, "return __builtin_ia32_movmskps256(as_float8(a));"});
  if (lanes == 4) bodies.push_back({"__SSE2__", "return __builtin_ia32_movmskps(as_float4(a));"});
  bodies.push_back(
      {"", fmt::format("uint bits = 0;\n  _Pragma(\"unroll\") for (int k = 0; k < {}; ++k) "
                       "bits |= a[k] & 1u << k;\n  return bits;",
                       lanes)});
  return call_routine(builder, "bits", builder.getInt32Ty(), mask, bodies, Touches::nothing);
}

llvm::Value* call_opaque(llvm::IRBuilder<>& builder, llvm::Value* mask) {
  const RoutineBodies bodies{{avx2, R"(__asm__("" : "+x"(a)); return a;)"}, {"", "return a;"}};
  return call_routine(builder, "opaque", mask->getType(), mask, bodies, Touches::nothing);
}

llvm::Value* call_lowest_bit(llvm::IRBuilder<>& builder, llvm::Value* bits) {
  return call_routine(builder, "lowest", bits->getType(), bits, {{"", "return __builtin_ctzl(a);"}},
                      Touches::nothing);
}

llvm::Value* call_permute(llvm::IRBuilder<>& builder, llvm::Value* data, llvm::Value* sources) {
  const unsigned lanes = lanes_of(data->getType());
  RoutineBodies bodies;
  if (lanes >= 8) {
    bodies.push_back(
        {lanes == 16 ? avx512 : avx2,
         fmt::format("return as_uint{0}(__builtin_ia32_permvarsi{1}(as_int{0}(a), as_int{0}(b)));",
                     lanes, 32 * lanes)});
  }
  // OpenCL ignores the higher bits, but Intel's runtime does not always.
  bodies.push_back({"", fmt::format("return shuffle(a, b & {}u);", lanes - 1)});
  return call_routine(builder, "permute", data->getType(), {data, sources}, bodies,
                      Touches::nothing);
}

llvm::Value* call_masked_load(llvm::IRBuilder<>& builder, llvm::Type* element, llvm::Value* pointer,
                              const MaskPiece& mask) {
  const AccessWords words(element, mask);
  const std::string portable =
      "if (c == (1u << {N}) - 1) return vload{N}(0, (global u{T}*)a);\n  u{T} r[{N}] = {{0}};\n  " +
      AccessWords::each_lane('c', "r[k] = ((global any*)a)[k]") + "return vload{N}(0, r);";
  return call_routine(
      builder, fmt::format("load{}", words.bits), llvm::FixedVectorType::get(element, words.lanes),
      {pointer, mask.vector, mask.bits},
      spelled(words, masked_bodies(words, "load", "({V})0"), portable), Touches::reads);
}

llvm::Value* call_masked_store(llvm::IRBuilder<>& builder, llvm::Value* data, llvm::Value* pointer,
                               const MaskPiece& mask) {
  const AccessWords words(data->getType()->getScalarType(), mask);
  const std::string portable =
      "if (c == (1u << {N}) - 1) {{ vstore{N}(d, 0, (global u{T}*)a); return; }}\n  " +
      AccessWords::each_lane('c', "((global any*)a)[k] = d[k]");
  return call_routine(
      builder, "store", builder.getVoidTy(), {pointer, mask.vector, mask.bits, data},
      spelled(words, masked_bodies(words, "store", "d"), portable), Touches::writes);
}

llvm::Value* call_gather(llvm::IRBuilder<>& builder, llvm::Type* element,
                         const IndexedAddress& from, const MaskPiece& mask) {
  const AccessWords words(element, mask);
  const std::string place =
      fmt::format("*(global any*)(a + {}l * ({})b[k])", from.scale,
                  Spelling(0).signed_type(from.index->getType()->getScalarType()));
  const std::string portable = "u{T} r[{N}] = {{0}};\n  " +
                               AccessWords::each_lane('d', "r[k] = " + place) +
                               "return vload{N}(0, r);";
  const RoutineBodies bodies{{avx512, gather_body(words, from, true)},
                             {avx2, gather_body(words, from, false)}};
  return call_routine(builder, fmt::format("gather{}_by{}", words.bits, from.scale),
                      llvm::FixedVectorType::get(element, words.lanes),
                      {from.pointer, from.index, mask.vector, mask.bits},
                      spelled(words, bodies, portable), Touches::reads);
}

llvm::Value* call_scatter(llvm::IRBuilder<>& builder, llvm::Value* data, const IndexedAddress& to,
                          const MaskPiece& mask) {
  const AccessWords words(data->getType()->getScalarType(), mask);
  const unsigned index_bits = to.index->getType()->getScalarSizeInBits();
  const std::string index = Spelling(0).signed_type(to.index->getType()->getScalarType());
  RoutineBodies bodies;
  if (words.bits >= 32 && words.lanes * std::max(words.bits, index_bits) == 512) {
    bodies.push_back(
        {avx512,
         fmt::format("__builtin_ia32_scatter{}iv{}((void*)a, d, as_{}{{N}}(b), as_{{V}}(c), {});",
                     index_bits == 32 ? 's' : 'd', words.bits == 32 ? "16si" : "8di", index,
                     to.scale)});
  }
  const std::string portable = AccessWords::each_lane(
      'd', fmt::format("*(global any*)(a + {}l * ({})b[k]) = c[k]", to.scale, index));
  return call_routine(builder, fmt::format("scatter_by{}", to.scale), builder.getVoidTy(),
                      {to.pointer, to.index, data, mask.bits}, spelled(words, bodies, portable),
                      Touches::writes);
}

bool is_exact_function(std::string_view name) {
  return exact_functions().contains(name);
}

llvm::Value* call_exact(llvm::IRBuilder<>& builder, std::string_view name,
                        llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Type* type = arguments.front()->getType();
  const unsigned bits = type->getScalarSizeInBits();
  const unsigned lanes = lanes_of(type);
  const bool is_ternary = arguments.size() == 3;
  const std::string_view values = is_ternary ? "a, b, c" : "a";
  const std::string_view intrinsic = exact_functions().at(name);
  RoutineBodies bodies;
  // An intrinsic takes whole registers.
  if (!intrinsic.empty() && bits * lanes >= 128) {
    bodies.push_back(
        {bits * lanes == 512 ? avx512 : avx2,
         fmt::format(
             fmt::runtime(std::string("{0} {1}_{0}(") + (is_ternary ? "{0}, {0}, {0}" : "{0}") +
                          ") __asm__(\"llvm.{2}.v{3}{4}{5}\");\n  return {1}_{0}({6});"),
             Spelling(0).type(type), fmt::format("llvm_{}", intrinsic), intrinsic, lanes,
             type->isFPOrFPVectorTy() ? 'f' : 'i', bits, values)});
  }
  bodies.push_back(
      {"", name == "fmuladd" ? "return a * b + c;" : fmt::format("return {}({});", name, values)});
  return call_routine(builder, std::string(name), type, arguments, bodies, Touches::nothing);
}

}  // namespace clyoke::compiler
