// Before: get_global_id(1), get_group_id(1), get_local_size(1)
// After:  y * 8 + get_local_id(1), y, 8           where y is a new parameter
//
// A kernel that sees no groups is run in pieces of rows, and its local id is its column.

#include <string>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/print_tasks.h"
#include "compiler/helper/rewrite/hidden_arguments.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

/// The shape in which a group's work-items are counted.
GroupSize counted_shape(const GroupSize& group, bool joins_rows) {
  if (!joins_rows) return group;
  return {group[0] * group[1] * group[2], 1, 1};
}

llvm::Value* local_id_in(llvm::IRBuilder<>& builder, const GroupSize& group, unsigned dimension,
                         bool joins_rows) {
  if (group[dimension] == 1) return builder.getInt64(0);
  if (counted_shape(group, joins_rows) == group)
    return emit_query(builder, "get_local_id", dimension);
  llvm::Value* id =
      builder.CreateTrunc(emit_query(builder, "get_local_id", 0), builder.getInt32Ty());
  for (unsigned lower = 0; lower < dimension; ++lower)
    id = builder.CreateUDiv(id, builder.getInt32(group[lower]));
  return builder.CreateZExt(builder.CreateURem(id, builder.getInt32(group[dimension])),
                            builder.getInt64Ty());
}

llvm::Value* answer_query(llvm::CallInst& call, const std::string& name,
                          const std::optional<GroupSize>& group, bool joins_rows) {
  llvm::IRBuilder<> builder(&call);
  llvm::Function& form = *call.getFunction();
  if (name == "get_work_dim")
    return builder.CreateTrunc(form_parameter(form, FormParameter::dimensions), call.getType());
  const auto dimension =
      static_cast<unsigned>(llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->getZExtValue());
  llvm::Value* size = form_parameter(form, FormParameter::size_x, dimension);
  llvm::Value* place = form_parameter(form, FormParameter::x, dimension);
  if (name == "get_global_size") return size;
  if (!group) return dimension == 0 ? emit_query(builder, "get_local_id", 0) : place;

  llvm::Value* group_size = builder.getInt64((*group)[dimension]);
  if (name == "get_local_size") return group_size;
  if (name == "get_num_groups") return builder.CreateUDiv(size, group_size);
  if (name == "get_group_id") return place;
  llvm::Value* local_id = local_id_in(builder, *group, dimension, joins_rows);
  return name == "get_local_id"
             ? local_id
             : builder.CreateNSWAdd(builder.CreateNSWMul(place, group_size), local_id);
}

/// Each work-item has a copy of its own of a struct that is passed by value.
void copy_written_structs(llvm::Function& form) {
  llvm::SetVector<llvm::Argument*> written;
  for (const AccessSite& site : access_sites(form)) {
    auto* argument = llvm::dyn_cast<llvm::Argument>(site.object);
    const bool writes = !llvm::isa<llvm::LoadInst>(site.instruction) &&
                        (site.operand == 0 || llvm::isa<llvm::StoreInst>(site.instruction));
    if (argument != nullptr && argument->hasByValAttr() && writes) written.insert(argument);
  }
  for (llvm::Argument* argument : written) {
    llvm::IRBuilder<> builder(start_of(form));
    llvm::AllocaInst* copy = builder.CreateAlloca(argument->getParamByValType());
    const llvm::Align align = argument->getParamAlign().valueOrOne();
    copy->setAlignment(align);
    argument->replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, align, argument, align, describe_object(*copy).bytes);
  }
}

}  // namespace

llvm::Function& take_place_as_arguments(llvm::Function& kernel,
                                        const std::optional<GroupSize>& group, bool joins_rows) {
  llvm::Function& form = with_more_parameters(kernel, form_parameter_types(kernel.getContext()));
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(form)) {
    const auto built_in = built_in_of(*call);
    if (!built_in) continue;
    if (built_in->name.starts_with("get_")) {
      replace_and_erase(*call, answer_query(*call, built_in->name, group, joins_rows));
    } else if (!group && is_barrier(*call)) {
      call->eraseFromParent();
    }
  }
  copy_written_structs(form);
  run_passes(form, "instsimplify,early-cse,simplifycfg,adce");
  return form;
}

ItemRange items_of(llvm::Function& form, const std::optional<GroupSize>& group, bool joins_rows) {
  llvm::IRBuilder<> builder(form.getContext());
  ItemRange items;
  const GroupSize shape = group ? counted_shape(*group, joins_rows) : GroupSize{1, 1, 1};
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    items.begin[dimension] = builder.getInt64(0);
    items.end[dimension] = builder.getInt64(shape[dimension]);
  }
  if (!group) {
    items.begin[0] = form_parameter(form, FormParameter::x);
    items.end[0] = form_parameter(form, FormParameter::x_end);
  }
  return items;
}

}  // namespace clyoke::compiler
