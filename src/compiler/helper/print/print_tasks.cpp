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

/// As in `compiler/tasks.h`.
constexpr const char* plan_type = R"(typedef struct {
  ulong size[3], dimensions, columns, rows, units, unit_items, task_units;
  uint timed_first, timed_period, timed_phase, record;
} clyoke_plan;
)";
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
{before}  ulong column = first, y = 0, z = 0;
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
{after}}}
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

PrintedKernel print_tasks(llvm::ArrayRef<llvm::Function*> forms, unsigned own_arguments,
                          bool has_groups, std::uint64_t frame_bytes) {
  Spelling spelling = Spelling::for_clang();
  llvm::Function& plain = *forms.front();
  const unsigned shared_count = form_parameter(plain, FormParameter::size_x)->getArgNo();
  std::vector<std::string> parameters;
  std::vector<std::string> form_parameters;
  std::vector<std::string> arguments;
  for (const llvm::Argument& argument : plain.args()) {
    const unsigned index = argument.getArgNo();
    if (index >= own_arguments && index < shared_count) {
      if (!any_uses_argument(forms, index)) continue;
      spelling.give_name(&argument, argument.getName().str());
    }
    spelling.give_name(forms.back()->getArg(index), spelling.value(&argument));
    form_parameters.push_back(print_parameter(spelling, argument));
    if (index >= shared_count) continue;
    parameters.push_back(form_parameters.back());
    arguments.push_back(spelling.value(&argument));
  }
  arguments.emplace_back(
      "plan.size[0], plan.size[1], plan.size[2], plan.dimensions, x, y, z, x_end");
  arguments.push_back(frame_bytes > 0 ? fmt::format("frames + task * {}ul", frame_bytes / 4) : "0");
  parameters.emplace_back("clyoke_plan plan");
  const bool has_rival = forms.size() > 1;
  if (has_rival) parameters.emplace_back("volatile global clyoke_timings* timings");
  if (frame_bytes > 0) parameters.emplace_back("global uint* frames");

  std::vector<std::string> bodies;
  for (llvm::Function* form : forms) bodies.push_back(print_body(spelling, *form));
  // Only a kernel may declare local memory. If PoCL could move its address into a form, all threads
  // would share it.
  std::string locals = print_variables(spelling, plain, local_space);
  for (const llvm::GlobalVariable* variable : spelling.globals()) {
    if (variable->getAddressSpace() != local_space) continue;
    const std::string name = spelling.value(variable);
    locals += fmt::format("local char* volatile {0}_at = (local char*){0};\n", name);
    form_parameters.push_back("local char* restrict " + name);
    arguments.push_back(name + "_at");
  }
  std::string text = plan_type + std::string(has_rival ? timing_code : "");
  // PoCL loses the arguments of a function that calls printf and is not inlined.
  const auto prints = [](const llvm::Instruction& it) { return is_call_of(it, "printf"); };
  const char* inlining =
      llvm::any_of(llvm::instructions(plain), prints) ? "always_inline" : "noinline";
  std::vector<std::string> calls;
  for (const std::string& body : bodies) {
    const char* name = calls.empty() ? "clyoke_plain" : "clyoke_wide";
    text += fmt::format("static __attribute__(({})) void {}({}) {{\n{}\n}}\n", inlining, name,
                        fmt::join(form_parameters, ", "), body);
    calls.push_back(fmt::format("{}({});", name, fmt::join(arguments, ", ")));
  }
  text += "#line 1 \"<clyoke>\"\n";
  text += fmt::format(
      task_kernel, fmt::arg("name", printed_name(plain)),
      fmt::arg("parameters", fmt::join(parameters, ", ")), fmt::arg("locals", locals),
      fmt::arg("before", has_rival ? choose_form : ""),
      fmt::arg("count", has_groups ? "1" : "min(left, plan.columns - column)"),
      fmt::arg("call",
               has_rival ? fmt::format("if (form == 0) {} else {}", calls[0], calls[1]) : calls[0]),
      fmt::arg("after", has_rival ? "  if (is_timed) clyoke_note_time(timings, form, "
                                    "(float)(CLYOKE_CLOCK() - began) / units);\n"
                                  : ""));
  // PoCL counts its warnings on standard error, and none would be about the user's text.
  const char* quiet = "#pragma clang diagnostic ignored \"-Weverything\"\n";
  return {quiet + with_preamble(spelling, plain, text), printed_name(plain)};
}

}  // namespace clyoke::compiler
