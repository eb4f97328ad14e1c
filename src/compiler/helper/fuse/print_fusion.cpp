#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "compiler/helper/fuse/fuse.h"
#include "compiler/helper/fuse/meeting_code.h"
#include "compiler/helper/print/print_tasks.h"
#include "compiler/helper/print/statements.h"

namespace clyoke::compiler {
namespace {

constexpr const char* fused_name = "clyoke_fused_steps";

constexpr const char* fused_kernel = R"(#line 1 "<clyoke>"
__attribute__(({attribute}))
kernel void {name}(clyoke_launch launch, volatile global clyoke_status* status,
                   global const ulong* table, {parameters}) {{
{locals}  CLYOKE_ENROL
  const uint rank = seat.x, members = seat.y;
  if (rank >= members) return;
  uint steps = max(launch.steps * members / launch.members, 1u);
  uint done = 0, target = 0, next_check = launch.first_check;
  _Pragma("nounroll") for (;; table += {columns}) {{
{actions}    if (++done == steps) break;
{check}  }}
  if (rank == 0 && get_local_id(0) == 0) status->steps_done = done;
}}
)";

/// No member may change a tested value before all have read it.
constexpr const char* check_code = R"(    if (done == next_check) {{
      if ({}) break;
      next_check += launch.check_every;
      CLYOKE_MEET
    }}
)";

constexpr const char* cpu_call = R"(    {{
  const clyoke_plan plan = {plan};
  const ulong share = (plan.units + members - 1) / members, first = min(rank * share, plan.units);
  const ulong units = min(share, plan.units - first);
  const uint form = plan.record;
{task}    }}
)";

/// A call begins with the members that the calls before it have left idle.
constexpr const char* gpu_call = R"(    _Pragma("nounroll")
    for (uint unit = (rank + members - (uint){plan}.task_units % members) % members * {width} + {lane};
         unit < (uint){plan}.units; unit += members * {width}) {{
      const uint row = {row}, z = {layer};
      const uint x = unit - row * (uint){plan}.columns, y = row - z * (uint){plan}.rows;
      {call}{barrier}
    }}
)";

class FusionPrinter {
 public:
  FusionPrinter(const Fusion& fusion, const std::vector<Callee>& callees)
      : fusion_(fusion),
        callees_(callees),
        spelling_(is_cpu() ? Spelling::for_clang() : Spelling(fusion.compute_capability)) {}

  PrintedKernel print() {
    for (std::uint32_t block = 0; block < fusion_.blocks; ++block)
      parameters_.push_back(fmt::format("global uint* block{}", block));
    std::string actions;
    for (const Fusion::Action& action : fusion_.actions)
      actions += std::visit([&](const auto& it) { return statement(it); }, action);
    const std::string check = check_statement();

    const llvm::Function& first = *callees_.front().forms.front();
    const std::string locals = print_local_memory(spelling_, first);
    const std::string kernel = fmt::format(
        fused_kernel, fmt::arg("name", fused_name), fmt::arg("locals", locals),
        fmt::arg("attribute",
                 is_cpu() ? "vec_type_hint(float16)"
                          : fmt::format("reqd_work_group_size({}, 1, 1)", fusion_.group_items)),
        fmt::arg("parameters", fmt::join(parameters_, ", ")), fmt::arg("actions", actions),
        fmt::arg("columns", fusion_.columns), fmt::arg("check", check));
    const std::string text = fmt::format("{}{}{}{}{}{}", plan_type, fusion_types, meeting_code(),
                                         enrol_code, definitions_, kernel);
    return {(is_cpu() ? no_warnings : "") + with_preamble(spelling_, first, text), fused_name};
  }

 private:
  bool is_cpu() const { return fusion_.group_items == 0; }

  std::string meeting_code() const {
    if (is_cpu()) return cpu_meeting_code;
    return std::string(fusion_.compute_capability > 0 ? ptx_arrival_code : plain_arrival_code) +
           gpu_meeting_code;
  }

  std::string add_parameter(const std::string& type) {
    std::string name = fmt::format("given{}", parameters_.size());
    parameters_.push_back(type + " " + name);
    return name;
  }

  std::string argument_for(const llvm::Argument& parameter, Fusion::Argument source) {
    const std::string type = parameter_type(spelling_, parameter);
    switch (source.kind) {
      case Fusion::Argument::Kind::block:
        return fmt::format("(global void*)block{}", source.index);
      case Fusion::Argument::Kind::column:
        return fmt::format("*(global const {}*)(table + {})", type, source.index);
      case Fusion::Argument::Kind::step:
        return fmt::format("({})(launch.first_step + done)", type);
      default:
        return add_parameter(type);
    }
  }

  std::string statement(const Fusion::Call& call) {
    const Callee& callee = callees_.at(calls_++);
    const PrintedForms forms = print_forms(spelling_, callee.forms, callee.own_arguments,
                                           std::to_string(calls_), !is_cpu());
    definitions_ += forms.definitions;
    std::vector<std::string> arguments;
    for (const llvm::Argument* parameter : forms.parameters) {
      const unsigned index = parameter->getArgNo();
      arguments.push_back(argument_for(*parameter, index < callee.own_arguments
                                                       ? call.arguments.at(index)
                                                       : Fusion::Argument()));
    }
    const std::string plan = add_parameter("clyoke_plan");
    std::string text =
        is_cpu() ? on_cpu(call, forms, arguments, plan) : on_gpu(call, forms, arguments, plan);
    if (!call.condition) return text;
    return fmt::format("    if (table[{}] != 0) {{\n{}    }}\n", *call.condition, text);
  }

  static std::string on_cpu(const Fusion::Call& call, const PrintedForms& forms,
                            const std::vector<std::string>& arguments, const std::string& plan) {
    const std::string task =
        print_task(forms.call(arguments, "plan", "x_end", "0"), bool(call.group));
    return fmt::format(cpu_call, fmt::arg("plan", plan), fmt::arg("task", task));
  }

  std::string on_gpu(const Fusion::Call& call, const PrintedForms& forms,
                     const std::vector<std::string>& arguments, const std::string& plan) const {
    const auto quotient = [&](unsigned dimension, const char* number, const char* member) {
      return call.dimensions > dimension ? fmt::format("{} / (uint){}.{}", number, plan, member)
                                         : "0";
    };
    return fmt::format(gpu_call, fmt::arg("plan", plan),
                       fmt::arg("width", call.group ? 1 : fusion_.group_items),
                       fmt::arg("lane", call.group ? "0" : "(uint)get_local_id(0)"),
                       fmt::arg("row", quotient(1, "unit", "columns")),
                       fmt::arg("layer", quotient(2, "row", "rows")),
                       fmt::arg("call", forms.call(arguments, plan, "0", "0")),
                       // The next group has the same local memory.
                       fmt::arg("barrier", call.group ? " CLYOKE_BARRIER" : ""));
  }

  std::string statement(const Fusion::Copy& copy) {
    return fmt::format(
        "    clyoke_copy((global uchar*)block{1} + {0}.from_offset, "
        "(global uchar*)block{2} + done * {0}.to_stride, {0}.bytes, rank, members);\n",
        add_parameter("clyoke_copy_plan"), copy.from, copy.to);
  }

  static std::string statement(const Fusion::Meeting& meeting) {
    return meeting.ends_step ? "    CLYOKE_END_STEP\n" : "    CLYOKE_MEET\n";
  }

  static std::string statement(const Fusion::Swap& swap) {
    return fmt::format(
        "    {{ global uint* kept = block{0}; block{0} = block{1}; block{1} = kept; }}\n", swap.one,
        swap.other);
  }

  /// NaN passes, so that the host decides.
  std::string check_statement() {
    if (fusion_.tests.empty()) return "";
    spelling_.require_extension("cl_khr_fp64");
    std::vector<std::string> tests;
    for (const auto& [block, type] : fusion_.tests) {
      const std::string value =
          fmt::format("(double)*(volatile global {}*)block{}", name_of(type), block);
      tests.push_back(
          fmt::format("!({0} < {1}.x || {0} > {1}.y)", value, add_parameter("double2")));
    }
    return fmt::format(check_code, fmt::join(tests, " && "));
  }

  const Fusion& fusion_;
  const std::vector<Callee>& callees_;
  Spelling spelling_;
  std::vector<std::string> parameters_;
  std::string definitions_;
  std::size_t calls_ = 0;
};

}  // namespace

PrintedKernel print_fusion(const Fusion& fusion, const std::vector<Callee>& callees) {
  return FusionPrinter(fusion, callees).print();
}

}  // namespace clyoke::compiler
