// Before: v = x[i];  w = t[k]
// After:  v = a masked load of a vector, if i has a stride of 1;  w = a gather
//
// Where the stride is only likely, both forms stand in the arms of an `if`.

#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <utility>

#include "compiler/helper/widen/marks.h"
#include "compiler/helper/widen/routines.h"
#include "compiler/helper/widen/wave.h"

namespace clyoke::compiler {
namespace {

/// Up to this many elements apart, loading all between and shuffling beats a gather.
constexpr std::int64_t widest_interleaving = 4;

/// `shared + factor * index`, of which only the index differs among lanes.
struct OffsetParts {
  llvm::Value* shared = nullptr;
  std::uint64_t factor = 1;
  llvm::Value* index = nullptr;
};

OffsetParts split_offset(Wave& wave, llvm::Value* offset) {
  namespace pattern = llvm::PatternMatch;
  WaveBuilder& builder = wave.builder;
  OffsetParts parts{builder.getInt64(0), 1, offset};
  const auto share = [&](llvm::Value* term, std::uint64_t factor) {
    parts.shared = builder.CreateAdd(
        builder.CreateMul(wave.value_of(term).first, builder.getInt64(factor)), parts.shared);
  };
  while (auto* step = llvm::dyn_cast<llvm::BinaryOperator>(parts.index)) {
    llvm::Value* left = step->getOperand(0);
    llvm::Value* right = step->getOperand(1);
    if (step->isCommutative() && wave.shapes.of(left).is_uniform()) std::swap(left, right);
    if (!wave.shapes.of(right).is_uniform()) break;
    std::uint64_t size = 0;
    if (step->getOpcode() == llvm::Instruction::Add) {
      share(right, parts.factor);
    } else if (step->getOpcode() == llvm::Instruction::Sub) {
      share(right, -parts.factor);
    } else if (step->getOpcode() == llvm::Instruction::Mul &&
               pattern::match(right, pattern::m_ConstantInt(size)) && llvm::isPowerOf2_64(size) &&
               size <= 8 / parts.factor) {
      parts.factor *= size;
    } else {
      break;
    }
    parts.index = left;
  }
  return parts;
}

/// One load or store, on integers of its size.
class WideAccess {
 public:
  WideAccess(Wave& wave, const llvm::Instruction& access, llvm::Value* pointer, llvm::Type* type,
             llvm::Align align)
      : wave_(wave),
        builder_(wave.builder),
        access_(access),
        place_(address_of(pointer)),
        type_(type),
        bits_(type->getScalarSizeInBits()),
        bytes_(bits_ / 8),
        align_(std::min(align, llvm::Align(bytes_))) {}

  llvm::Value* load() {
    const auto stride = wave_.shapes.of(place_.offset).stride;
    const auto gather = [&] { return load_indexed(); };
    if (!stride) return gather();
    const WideValue offset = wave_.value_of(place_.offset);
    if (*stride == 0) {
      const auto one = [&] {
        return builder_.splat(builder_.CreateAlignedLoad(type_, at(offset.first), align_));
      };
      return builder_.choose(offset.holds, one, gather, Odds::likely);
    }
    if (*stride == bytes_ || *stride == -bytes_) {
      const auto row = [&] { return in_order(load_row(row_start(), in_order(wave_.mask))); };
      return builder_.choose(offset.holds, row, gather, Odds::likely);
    }
    if (*stride < 0 || *stride % bytes_ != 0 || *stride > widest_interleaving * bytes_)
      return gather();
    const auto spread = [&] {
      return load_interleaved(offset.first, static_cast<int>(*stride / bytes_));
    };
    return builder_.choose(builder_.both(offset.holds, builder_.all(wave_.mask)), spread, gather,
                           Odds::likely);
  }

  void store(llvm::Value* data) {
    const auto stride = wave_.shapes.of(place_.offset).stride;
    const auto scatter = [&] { return store_indexed(data); };
    const auto row = [&] { return store_row(in_order(data), row_start(), in_order(wave_.mask)); };
    const bool is_row = stride == bytes_ || stride == -bytes_;
    builder_.choose(is_row ? wave_.value_of(place_.offset).holds : builder_.getFalse(), row,
                    scatter, Odds::likely);
  }

 private:
  llvm::Value* at(llvm::Value* offset, std::int64_t elements = 0) {
    return builder_.address(place_.object,
                            builder_.CreateAdd(offset, builder_.getInt64(elements * bytes_)));
  }
  llvm::Type* integer() { return builder_.getIntNTy(bits_); }
  llvm::Value* as_data(llvm::Value* integers) {
    return builder_.CreateBitCast(integers, builder_.wide(type_));
  }
  llvm::Value* as_integers(llvm::Value* data) {
    return builder_.CreateBitCast(data, builder_.wide(integer()));
  }

  bool runs_backwards() const { return wave_.shapes.of(place_.offset).stride < 0; }
  /// From the order of the lanes to that of memory, or back.
  llvm::Value* in_order(llvm::Value* vector) {
    return runs_backwards() ? builder_.CreateVectorReverse(vector) : vector;
  }
  llvm::Value* row_start() {
    const std::int64_t span = std::min<std::int64_t>(wave_.shapes.span_of(place_.offset), 0);
    return builder_.CreateAdd(wave_.value_of(place_.offset).first, builder_.getInt64(span));
  }

  /// If one lane has its element of such a row, all do, and no other work-item sees them.
  bool is_own_row() const {
    const auto* array = llvm::dyn_cast<llvm::AllocaInst>(place_.object);
    return array != nullptr && array->hasMetadata(interleaved_mark) && !runs_backwards();
  }

  llvm::Value* load_whole(llvm::Value* offset, std::int64_t elements = 0) {
    return builder_.CreateAlignedLoad(builder_.wide(type_), at(offset, elements), align_);
  }

  llvm::Value* load_row(llvm::Value* offset, llvm::Value* mask) {
    if (is_all_true(mask) || is_own_row()) return load_whole(offset);
    const auto masked = [&] {
      return as_data(builder_.in_registers(bits_, [&](unsigned first, unsigned count) {
        llvm::Value* pointer = at(offset, first);
        return call_masked_load(builder_, integer(), pointer,
                                builder_.piece_of(mask, first, count));
      }));
    };
    if (bits_ >= 32) return masked();
    return builder_.choose(
        builder_.all(mask), [&] { return load_whole(offset); }, masked, Odds::likely);
  }

  llvm::Value* store_row(llvm::Value* data, llvm::Value* offset, llvm::Value* mask) {
    const auto whole = [&] { return builder_.CreateAlignedStore(data, at(offset), align_); };
    if (is_own_row() && mask != wave_.entry_mask)
      data = builder_.CreateSelect(mask, data, load_whole(offset));
    if (is_all_true(mask) || is_own_row()) return whole();
    const auto masked = [&] {
      llvm::Value* integers = as_integers(data);
      return builder_.in_registers(bits_, [&](unsigned first, unsigned count) {
        llvm::Value* piece = builder_.slice(integers, first, count);
        llvm::Value* pointer = at(offset, first);
        return call_masked_store(builder_, piece, pointer, builder_.piece_of(mask, first, count));
      });
    };
    // Before AVX-512, a masked store takes some processors 40 steps.
    if (bits_ >= 32 && builder_.register_lanes >= 16) return masked();
    return builder_.choose(builder_.all(mask), whole, masked, Odds::likely);
  }

  /// With all lanes active. It reads nothing before the first one's element or after the last's.
  llvm::Value* load_interleaved(llvm::Value* offset, int step) {
    const int lanes = static_cast<int>(builder_.lanes);
    llvm::Value* result = load_whole(offset);
    for (int part = 1; part < step; ++part) {
      const int begin = std::min(part * lanes, (lanes - 1) * (step - 1));
      result = builder_.permute(result, load_whole(offset, begin), [&](int lane) {
        const int element = lane * step;
        if (element / lanes == part) return lanes + element - begin;
        return part == 1 && element < lanes ? element : lane;
      });
    }
    return result;
  }

  /// Indices of 32 bits where they are known to fit, since a register holds twice as many.
  IndexedAddress indexed_address() {
    llvm::Type* narrow = builder_.wide(builder_.getInt32Ty());
    const Shape shape = wave_.shapes.of(place_.offset);
    if (shape.is_certain) {
      return {at(wave_.value_of(place_.offset).first),
              builder_.steps(builder_.getInt32Ty(), *shape.stride)};
    }
    if (declared_type(*place_.object) != nullptr ||
        place_.object->getType()->getPointerAddressSpace() == local_space) {
      return {at(builder_.getInt64(0)),
              builder_.CreateTrunc(wave_.vector_of(place_.offset), narrow)};
    }
    auto [shared, factor, index] = split_offset(wave_, place_.offset);
    const auto scale = static_cast<unsigned>(factor);
    auto* extension = llvm::dyn_cast<llvm::CastInst>(index);
    if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(index) ||
        extension->getSrcTy()->getIntegerBitWidth() > 32) {
      return {at(shared), wave_.vector_of(index), scale};
    }
    const bool is_signed = llvm::isa<llvm::SExtInst>(extension);
    llvm::Value* indices =
        builder_.CreateIntCast(wave_.vector_of(extension->getOperand(0)), narrow, is_signed);
    if (is_signed || !extension->getSrcTy()->isIntegerTy(32)) return {at(shared), indices, scale};
    constexpr std::uint64_t half = std::uint64_t{1} << 31;
    llvm::Value* middle = at(builder_.CreateAdd(shared, builder_.getInt64(half * scale)));
    return {middle, builder_.CreateXor(indices, half), scale};
  }

  template <class Piece>
  llvm::Value* for_each_register(Piece piece) {
    const IndexedAddress whole = indexed_address();
    const unsigned widest = std::max(bits_, whole.index->getType()->getScalarSizeInBits());
    return builder_.in_registers(widest, [&](unsigned first, unsigned count) {
      const IndexedAddress part{whole.pointer, builder_.slice(whole.index, first, count),
                                whole.scale};
      return piece(part, builder_.piece_of(wave_.mask, first, count), first, count);
    });
  }

  llvm::Value* load_indexed() {
    if (bits_ < 32 && align_ < bytes_) return wave_.run_lane_by_lane(access_);
    return as_data(
        for_each_register([&](const IndexedAddress& from, const MaskPiece& mask, unsigned,
                              unsigned) { return call_gather(builder_, integer(), from, mask); }));
  }

  llvm::Value* store_indexed(llvm::Value* data) {
    llvm::Value* integers = as_integers(data);
    return for_each_register(
        [&](const IndexedAddress& to, const MaskPiece& mask, unsigned first, unsigned count) {
          return call_scatter(builder_, builder_.slice(integers, first, count), to, mask);
        });
  }

  Wave& wave_;
  WaveBuilder& builder_;
  const llvm::Instruction& access_;
  Address place_;
  llvm::Type* type_;
  unsigned bits_;
  std::int64_t bytes_;
  llvm::Align align_;
};

}  // namespace

llvm::Value* emit_load(Wave& wave, const llvm::LoadInst& load) {
  if (load.use_empty()) return nullptr;
  return WideAccess(wave, load, load.getOperand(0), load.getType(), load.getAlign()).load();
}

void emit_store(Wave& wave, const llvm::StoreInst& store) {
  llvm::Value* data = store.getOperand(0);
  WideAccess(wave, store, store.getOperand(1), data->getType(), store.getAlign())
      .store(wave.vector_of(data));
}

}  // namespace clyoke::compiler
