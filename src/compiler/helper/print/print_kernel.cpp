// Lays a kernel out: variables first, then a label for each block, with `goto` between them. A loop
// also stands in a `for (;;)`, which is what `#pragma unroll` needs.

#include "compiler/helper/print/print_kernel.h"

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/print/statements.h"

namespace clyoke::compiler {
namespace {

constexpr const char* expect_macro = R"(#ifdef __clang__
#define CLYOKE_EXPECT(condition, value) __builtin_expect(condition, value)
#else
#define CLYOKE_EXPECT(condition, value) (condition)
#endif
)";

std::string unroll_pragma(const llvm::Loop& loop) {
  if (llvm::getBooleanLoopAttribute(&loop, "llvm.loop.disable_nonforced")) {
    return "#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)";
  }
  if (llvm::getBooleanLoopAttribute(&loop, "llvm.loop.unroll.disable")) return "#pragma unroll 1";
  if (const auto count = llvm::getOptionalIntLoopAttribute(&loop, "llvm.loop.unroll.count")) {
    return fmt::format("#pragma unroll {}", *count);
  }
  const bool is_wanted = llvm::getBooleanLoopAttribute(&loop, "llvm.loop.unroll.enable") ||
                         llvm::getBooleanLoopAttribute(&loop, "llvm.loop.unroll.full");
  return is_wanted ? "#pragma unroll" : "";
}

bool is_unfused(const llvm::Function& kernel) {
  return kernel.getParent()->getModuleFlag(unfused_flag) != nullptr;
}

class KernelPrinter {
 public:
  KernelPrinter(llvm::Function& kernel, Spelling& spelling)
      : kernel_(kernel), loops_(llvm::DominatorTree(kernel)), spelling_(spelling) {
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
      labels_.try_emplace(block, labels_.size());
      const llvm::Loop* loop = loops_.getLoopFor(block);
      members_[loop].push_back(block);
      if (loops_.isLoopHeader(block)) members_[loop->getParentLoop()].push_back(block);
    }
  }

  std::string print() {
    try {
      print_region(nullptr);
      return variables_ + phi_variables_ + body_;
    } catch (const Unprintable& cause) {
      throw Obstacle(*current_, cause.what());
    }
  }

 private:
  void print_region(const llvm::Loop* region) {
    for (const llvm::BasicBlock* block : members_[region]) {
      const llvm::Loop* loop = loops_.getLoopFor(block);
      if (loop != region) {
        print_loop(*loop);
        continue;
      }
      if (!loops_.isLoopHeader(block)) start_line(fmt::format("b{}:;", labels_[block]));
      for (const llvm::Instruction& instruction : *block) print_instruction(instruction);
    }
  }

  void print_loop(const llvm::Loop& loop) {
    const unsigned label = labels_[loop.getHeader()];
    start_line(fmt::format("b{}:;", label));
    if (const std::string pragma = unroll_pragma(loop); !pragma.empty()) start_line(pragma);
    start_line("for (;;) {");
    print_region(&loop);
    start_line(fmt::format("repeat{}:; }}", label));
  }

  void start_line(const std::string& text) {
    body_ += '\n' + text;
    line_mark_.clear();
  }

  void print_instruction(const llvm::Instruction& instruction) {
    current_ = &instruction;
    // An address is spelled where it is used.
    if (llvm::isa<llvm::GetElementPtrInst>(instruction)) return;
    if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      variables_ += print_declaration(spelling_, *variable);
      return;
    }
    declare_variable(instruction);
    const std::string text = statement(instruction);
    const SourceLine place = place_of(instruction);
    const std::string mark =
        fmt::format("#line {} {}\n", std::max(place.line, 1U), string_literal(place.file));
    if (mark != line_mark_) start_line(mark);
    line_mark_ = mark;
    body_ += ' ' + text;
  }

  /// A phi has a second variable, which jumps assign, so that their order does not matter.
  void declare_variable(const llvm::Instruction& instruction) {
    const llvm::Type* type = llvm::isa<llvm::AtomicCmpXchgInst>(instruction)
                                 ? instruction.getOperand(1)->getType()
                                 : instruction.getType();
    if (type->isVoidTy()) return;
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        call != nullptr && call->isInlineAsm() && type->isStructTy()) {
      for (unsigned index = 0; index < type->getStructNumElements(); ++index) {
        variables_ += fmt::format("{} {};\n", spelling_.type(type->getStructElementType(index)),
                                  assembly_output(spelling_, *call, index));
      }
      return;
    }
    const std::string name = spelling_.value(&instruction);
    if (llvm::isa<llvm::PHINode>(instruction)) {
      phi_variables_ += fmt::format("{0} {1}, next_{1};\n", spelling_.type(type), name);
    } else {
      variables_ += fmt::format("{} {};\n", spelling_.type(type), name);
    }
  }

  std::string statement(const llvm::Instruction& instruction) {
    if (llvm::isa<llvm::PHINode>(instruction)) {
      return fmt::format("{0} = next_{0};", spelling_.value(&instruction));
    }
    if (llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(instruction)) return "return;";
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction))
      return print_branch(*branch);
    if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&instruction))
      return print_switch(*choice);
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst,
                  llvm::MemIntrinsic>(instruction)) {
      return print_access(spelling_, instruction);
    }
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      std::string text = print_call(spelling_, *call);
      if (call->getIntrinsicID() != llvm::Intrinsic::fmuladd || !is_unfused(kernel_)) return text;
      return fmt::format("{{ _Pragma(\"OPENCL FP_CONTRACT ON\") {} }}", text);
    }
    return print_computation(spelling_, instruction);
  }

  std::string jump(const llvm::BasicBlock* from, const llvm::BasicBlock* to) {
    std::string text;
    for (const llvm::PHINode& phi : to->phis()) {
      text += fmt::format("next_{} = {}; ", spelling_.value(&phi),
                          spelling_.value(phi.getIncomingValueForBlock(from)));
    }
    const bool repeats = loops_.isLoopHeader(to) && loops_.getLoopFor(to)->contains(from);
    return fmt::format("{}goto {}{};", text, repeats ? "repeat" : "b", labels_[to]);
  }

  std::string print_branch(const llvm::BranchInst& branch) {
    std::string first = jump(branch.getParent(), branch.getSuccessor(0));
    if (branch.isUnconditional()) return first;
    std::string condition = spelling_.value(branch.getCondition());
    if (std::uint64_t taken = 0, passed = 0; llvm::extractBranchWeights(branch, taken, passed)) {
      condition = fmt::format("CLYOKE_EXPECT({}, {:d})", condition, taken > passed);
    }
    return fmt::format("if ({}) {{ {} }} else {{ {} }}", condition, first,
                       jump(branch.getParent(), branch.getSuccessor(1)));
  }

  std::string print_switch(const llvm::SwitchInst& choice) {
    std::string text = fmt::format("switch ({}) {{", spelling_.as_unsigned(choice.getCondition()));
    for (const auto& option : choice.cases()) {
      text += fmt::format(" case {}: {}", spelling_.value(option.getCaseValue()),
                          jump(choice.getParent(), option.getCaseSuccessor()));
    }
    return fmt::format("{} default: {} }}", text,
                       jump(choice.getParent(), choice.getDefaultDest()));
  }

  llvm::Function& kernel_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> labels_;
  /// The blocks of each loop, and of the kernel under null. An inner loop appears as its header.
  std::map<const llvm::Loop*, std::vector<const llvm::BasicBlock*>> members_;

  Spelling& spelling_;
  std::string variables_;
  /// Declared last, they keep their order in a driver's LLVM, whose loops depend on it.
  std::string phi_variables_;
  std::string body_;
  /// The mark before the line that is being written, if it has one.
  std::string line_mark_;
  const llvm::Instruction* current_ = nullptr;
};

/// What is unprintable outside the body counts as the kernel's first line.
std::string print_at_start(const llvm::Function& kernel, llvm::function_ref<std::string()> print) {
  try {
    return print();
  } catch (const Unprintable& cause) {
    throw Obstacle(kernel.getEntryBlock().front(), cause.what());
  }
}

}  // namespace

/// The prefix keeps it from the names of built-in functions and of a driver's macros.
std::string printed_name(const llvm::Function& kernel) {
  std::string name = "clyoke_kernel_";
  for (const char letter : kernel.getName()) name += llvm::isAlnum(letter) ? letter : '_';
  return name;
}

std::string print_body(Spelling& spelling, llvm::Function& kernel) {
  return KernelPrinter(kernel, spelling).print();
}

std::string print_variables(Spelling& spelling, const llvm::Function& kernel,
                            unsigned address_space) {
  return print_at_start(kernel, [&] {
    std::string text;
    for (llvm::GlobalVariable* variable : spelling.globals()) {
      if ((variable->getAddressSpace() == constant_space) == (address_space == constant_space)) {
        text += print_declaration(spelling, *variable);
      }
    }
    return text;
  });
}

std::string with_preamble(Spelling& spelling, const llvm::Function& kernel,
                          const std::string& text) {
  const std::string tables = print_variables(spelling, kernel, constant_space);
  // Some drivers fuse across statements unless they are told not to.
  const char* fusing = is_unfused(kernel) ? "#pragma OPENCL FP_CONTRACT OFF\n" : "";
  return fmt::format("{}{}{}{}{}", expect_macro, fusing, spelling.preamble(), tables, text);
}

PrintedKernel print_kernel(llvm::Function& kernel, unsigned own_arguments,
                           std::uint32_t compute_capability) {
  Spelling spelling(compute_capability);
  std::vector<const llvm::Argument*> arguments;
  for (const llvm::Argument& argument : kernel.args()) {
    if (argument.getArgNo() >= own_arguments) {
      if (argument.use_empty()) continue;
      spelling.give_name(&argument, argument.getName().str());
    }
    arguments.push_back(&argument);
  }
  const std::string name = printed_name(kernel);
  const std::string head =
      print_at_start(kernel, [&] { return print_head(spelling, kernel, name, arguments); });
  const std::string body = print_body(spelling, kernel);
  const std::string locals = print_variables(spelling, kernel, local_space);
  return {with_preamble(spelling, kernel, fmt::format("{} {{\n{}{}\n}}\n", head, locals, body)),
          name};
}

}  // namespace clyoke::compiler
