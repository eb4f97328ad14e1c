#include "compiler/helper/print/print_tasks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/statements.h"
#include "compiler/tasks.h"

namespace clyoke::compiler {
namespace {

constexpr unsigned form_parameter_count = static_cast<unsigned>(FormParameter::frame) + 1;

static_assert(sizeof(TaskPlan) == 9 * 8 + 4 * 4);

/// Tasks race to write the timings, which can at worst spoil a choice between equal results.
constexpr const char* timing_code =
    R"(typedef struct { uint winner, count[2]; float cycles[2][16], gain; } clyoke_timings;
#ifdef __x86_64__
#define CLYOKE_CLOCK() __builtin_ia32_rdtsc()
#elif defined __aarch64__
#define CLYOKE_CLOCK() ({ ulong ticks; __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks)); ticks; })
#else
#define CLYOKE_CLOCK() 0ul
#endif
static void clyoke_note_time(volatile global clyoke_timings* timings, uint form, float cycles) {
  timings->cycles[form][timings->count[form]++ % 16] = cycles;
  const uint count = min(min(timings->count[0], timings->count[1]), 16u);
  if (count < 3) return;
  float sum[2];
  _Pragma("nounroll") for (uint f = 0; f < 2; ++f) {
    float total = 0;
    _Pragma("nounroll") for (uint k = 0; k < count; ++k) {
      const float time = timings->cycles[f][k];
      uint longer = 0;
      _Pragma("nounroll") for (uint j = 0; j < count; ++j) longer += timings->cycles[f][j] > time;
      if (4 * longer >= count) total += time;
    }
    sum[f] = total;
  }
  if (sum[0] == 0 || sum[1] == 0) return;
  timings->gain = sum[0] / sum[1];
  const uint winner = timings->winner;
  if (sum[1 - winner] * 1.05f < sum[winner]) timings->winner = 1 - winner;
}
)";
static_assert(sizeof(FormTimings) == 4 * 4 + 2 * 16 * 4);

constexpr const char* choose_form = R"(  timings += plan.record;
  const uint ticket = (uint)task + plan.timed_phase;
  const bool is_timed = task < plan.timed_first || (plan.timed_period != 0 && ticket % plan.timed_period < 2);
  const uint form = is_timed ? ticket % 2 : timings->winner;
  const ulong began = is_timed ? CLYOKE_CLOCK() : 0;
)";

/// The hint keeps Intel's driver from vectorising it again.
constexpr const char* task_kernel = R"(__attribute__((vec_type_hint(float16)))
kernel void {name}({parameters}) {{
{locals}  const ulong task = get_global_id(0), first = task * plan.task_units;
  const ulong units = min(plan.task_units, plan.units - first);
{before}{task}{after}}}
)";

constexpr const char* task_code = R"(  ulong column = first, y = 0, z = 0;
  if (first >= plan.columns) {{
    column = first % plan.columns;
    y = first / plan.columns % plan.rows;
    z = first / plan.columns / plan.rows;
  }}
  _Pragma("nounroll") for (ulong left = units; left > 0;) {{
    const ulong count = {count};
    const ulong x = column * plan.unit_items, x_end = min(x + count * plan.unit_items, plan.size[0]);
    {call}
    left -= count;
    column += count;
    if (column == plan.columns) {{
      column = 0;
      if (++y == plan.rows) {{ y = 0; ++z; }}
    }}
  }}
)";

}  // namespace

std::vector<llvm::Type*> form_parameter_types(llvm::LLVMContext& context) {
  std::vector<llvm::Type*> types(form_parameter_count, llvm::Type::getInt64Ty(context));
  types.back() = llvm::PointerType::get(context, global_space);
  return types;
}

llvm::Argument* form_parameter(llvm::Function& form, FormParameter which, unsigned dimension) {
  return form.getArg(form.getFunctionType()->getNumParams() - form_parameter_count +
                     static_cast<unsigned>(which) + dimension);
}

std::string PrintedForms::call(const std::vector<std::string>& arguments, const std::string& plan,
                               const std::string& x_end, const std::string& frame) const {
  const std::string list = fmt::format(
      "({1}{2}{0}.size[0], {0}.size[1], {0}.size[2], {0}.dimensions, x, y, z, {3}, {4}{5});", plan,
      fmt::join(arguments, ", "), arguments.empty() ? "" : ", ", x_end, frame, local_memory);
  if (names.size() == 1) return names[0] + list;
  return fmt::format("if (form == 0) {0}{2} else {1}{2}", names[0], names[1], list);
}

PrintedForms print_forms(Spelling& spelling, llvm::ArrayRef<llvm::Function*> forms,
                         unsigned own_arguments, const std::string& suffix, bool are_inlined) {
  llvm::Function& plain = *forms.front();
  const unsigned shared_count = form_parameter(plain, FormParameter::size_x)->getArgNo();
  PrintedForms printed;
  std::vector<std::string> parameters;
  for (const llvm::Argument& argument : plain.args()) {
    const unsigned index = argument.getArgNo();
    if (index >= own_arguments && index < shared_count) {
      if (!any_uses_argument(forms, index)) continue;
      spelling.give_name(&argument, argument.getName().str());
    }
    spelling.give_name(forms.back()->getArg(index), spelling.value(&argument));
    parameters.push_back(print_parameter(spelling, argument));
    if (index < shared_count) printed.parameters.push_back(&argument);
  }

  std::vector<std::string> bodies;
  for (llvm::Function* form : forms) bodies.push_back(print_body(spelling, *form));
  for (const llvm::GlobalVariable* variable : spelling.globals()) {
    if (variable->getAddressSpace() != local_space || variable->getParent() != plain.getParent())
      continue;
    // Barriers within a form order other work-items' accesses.
    parameters.push_back(fmt::format("local char* {}{}", spelling.is_for_clang() ? "restrict " : "",
                                     spelling.value(variable)));
    printed.local_memory += fmt::format(", {}_at", spelling.value(variable));
  }
  for (const std::string& body : bodies) {
    printed.names.push_back((printed.names.empty() ? "clyoke_plain" : "clyoke_wide") + suffix);
    printed.definitions += fmt::format("static __attribute__(({})) void {}({}) {{\n{}\n}}\n",
                                       are_inlined ? "always_inline" : "noinline",
                                       printed.names.back(), fmt::join(parameters, ", "), body);
  }
  return printed;
}

std::string print_local_memory(Spelling& spelling, const llvm::Function& any_form) {
  // Only a kernel may declare it. If PoCL could move its address into a form, all threads would
  // share it.
  const char* qualifier = spelling.compute_capability() > 0 ? "const" : "volatile";
  std::string text = print_variables(spelling, any_form, local_space);
  for (const llvm::GlobalVariable* variable : spelling.globals()) {
    if (variable->getAddressSpace() != local_space) continue;
    text += fmt::format("local char* {1} {0}_at = (local char*){0};\n", spelling.value(variable),
                        qualifier);
  }
  return text;
}

std::string print_task(const std::string& call, bool has_groups) {
  return fmt::format(task_code, fmt::arg("call", call),
                     fmt::arg("count", has_groups ? "1" : "min(left, plan.columns - column)"));
}

PrintedKernel print_tasks(llvm::ArrayRef<llvm::Function*> forms, unsigned own_arguments,
                          bool has_groups, std::uint64_t frame_bytes) {
  Spelling spelling = Spelling::for_clang();
  llvm::Function& plain = *forms.front();
  // PoCL loses the arguments of a function that calls printf and is not inlined.
  const auto prints = [](const llvm::Instruction& it) { return is_call_of(it, "printf"); };
  const PrintedForms printed = print_forms(spelling, forms, own_arguments, "",
                                           llvm::any_of(llvm::instructions(plain), prints));
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const llvm::Argument* argument : printed.parameters) {
    parameters.push_back(print_parameter(spelling, *argument));
    arguments.push_back(spelling.value(argument));
  }
  parameters.emplace_back("clyoke_plan plan");
  const bool has_rival = forms.size() > 1;
  if (has_rival) parameters.emplace_back("volatile global clyoke_timings* timings");
  if (frame_bytes > 0) parameters.emplace_back("global uint* frames");
  const std::string frame =
      frame_bytes > 0 ? fmt::format("frames + task * {}ul", frame_bytes / 4) : "0";

  std::string text = plan_type + std::string(has_rival ? timing_code : "") + printed.definitions;
  text += "#line 1 \"<clyoke>\"\n";
  text += fmt::format(
      task_kernel, fmt::arg("name", printed_name(plain)),
      fmt::arg("parameters", fmt::join(parameters, ", ")),
      fmt::arg("locals", print_local_memory(spelling, plain)),
      fmt::arg("before", has_rival ? choose_form : ""),
      fmt::arg("task", print_task(printed.call(arguments, "plan", "x_end", frame), has_groups)),
      fmt::arg("after", has_rival ? "  if (is_timed) clyoke_note_time(timings, form, "
                                    "(float)(CLYOKE_CLOCK() - began) / units);\n"
                                  : ""));
  return {no_warnings + with_preamble(spelling, plain, text), printed_name(plain)};
}

}  // namespace clyoke::compiler
