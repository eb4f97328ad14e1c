#include "compiler/helper/rewrite/range_test.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <algorithm>
#include <utility>

namespace clyoke::compiler {
namespace {

/// Steps and counts below this, and values below 2^61, cannot overflow 64 bits together.
constexpr std::int64_t small_factor = std::int64_t{1} << 30;
constexpr unsigned most_exact_bits = 61;

/// Computing it early could divide by zero.
bool may_trap(const llvm::SCEV* value) {
  return llvm::SCEVExprContains(value, [](const llvm::SCEV* part) {
    const auto* quotient = llvm::dyn_cast<llvm::SCEVUDivExpr>(part);
    return quotient != nullptr &&
           (!llvm::isa<llvm::SCEVConstant>(quotient->getRHS()) || quotient->getRHS()->isZero());
  });
}

}  // namespace

RangeTest::RangeTest(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                     const llvm::DominatorTree& dominators)
    : loop_(loop), evolution_(evolution), dominators_(dominators) {
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  for (llvm::BasicBlock* block : exiting) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch == nullptr || !dominators.dominates(block, loop.getLoopLatch())) continue;
    const bool stays_if_true = loop.contains(branch->getSuccessor(0));
    add_bounds({block, branch->getSuccessor(stays_if_true ? 0 : 1)}, branch->getCondition(),
               stays_if_true);
  }
}

const llvm::SCEV* RangeTest::number(std::int64_t value) {
  return evolution_.getConstant(llvm::APInt(64, static_cast<std::uint64_t>(value)));
}

/// A line that equals `value` in as many bits as that has, if the claims hold.
std::optional<RangeTest::Line> RangeTest::line_of(const llvm::SCEV* value,
                                                  std::vector<Claim>& claims) {
  llvm::Type* wide = number(0)->getType();
  if (evolution_.isLoopInvariant(value, &loop_)) {
    if (may_trap(value) || !evolution_.properlyDominates(value, loop_.getHeader()))
      return std::nullopt;
    return Line{evolution_.getNoopOrZeroExtend(value, wide), number(0)};
  }
  if (const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(value)) {
    if (counter->getLoop() != &loop_ || !counter->isAffine() || may_trap(counter))
      return std::nullopt;
    return Line{evolution_.getNoopOrZeroExtend(counter->getStart(), wide),
                evolution_.getNoopOrSignExtend(counter->getOperand(1), wide)};
  }
  if (llvm::isa<llvm::SCEVZeroExtendExpr, llvm::SCEVSignExtendExpr>(value)) {
    return exact_line_of(value->operands().front(), llvm::isa<llvm::SCEVSignExtendExpr>(value),
                         claims);
  }
  const bool is_sum = llvm::isa<llvm::SCEVAddExpr>(value);
  if (!is_sum && !llvm::isa<llvm::SCEVMulExpr>(value)) return std::nullopt;

  Line result{number(is_sum ? 0 : 1), number(0)};
  for (const llvm::SCEV* operand : value->operands()) {
    const auto line = line_of(operand, claims);
    if (!line) return std::nullopt;
    if (is_sum) {
      result = {evolution_.getAddExpr(result.start, line->start),
                evolution_.getAddExpr(result.step, line->step)};
    } else if (result.step->isZero() || line->step->isZero()) {
      result = {evolution_.getMulExpr(result.start, line->start),
                evolution_.getAddExpr(evolution_.getMulExpr(result.start, line->step),
                                      evolution_.getMulExpr(result.step, line->start))};
    } else {
      return std::nullopt;
    }
  }
  return result;
}

/// A line that equals the number which `value` stands for, if the claims hold.
std::optional<RangeTest::Line> RangeTest::exact_line_of(const llvm::SCEV* value, bool is_signed,
                                                        std::vector<Claim>& claims) {
  auto line = line_of(value, claims);
  if (!line) return std::nullopt;
  const auto extend = [&](const llvm::SCEV* part, bool with_sign) {
    const llvm::SCEV* narrow = evolution_.getTruncateOrNoop(part, value->getType());
    return with_sign ? evolution_.getNoopOrSignExtend(narrow, part->getType())
                     : evolution_.getNoopOrZeroExtend(narrow, part->getType());
  };
  line = {extend(line->start, is_signed), extend(line->step, true)};
  const std::int64_t size = std::int64_t{1}
                            << std::min(value->getType()->getIntegerBitWidth(), most_exact_bits);
  claims.push_back({*line, number(is_signed ? -size / 2 : 0), number(size)});
  return line;
}

void RangeTest::add_bounds(const llvm::BasicBlockEdge& stay, llvm::Value* condition, bool holds) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* first = nullptr;
  llvm::Value* second = nullptr;
  if (holds ? pattern::match(condition, pattern::m_LogicalAnd(pattern::m_Value(first),
                                                              pattern::m_Value(second)))
            : pattern::match(condition, pattern::m_LogicalOr(pattern::m_Value(first),
                                                             pattern::m_Value(second)))) {
    add_bounds(stay, first, holds);
    add_bounds(stay, second, holds);
  } else if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(condition)) {
    add_bound(stay, holds ? comparison->getPredicate() : comparison->getInversePredicate(),
              evolution_.getSCEV(comparison->getOperand(0)),
              evolution_.getSCEV(comparison->getOperand(1)));
  }
}

void RangeTest::add_bound(const llvm::BasicBlockEdge& stay, llvm::CmpInst::Predicate predicate,
                          const llvm::SCEV* left, const llvm::SCEV* right) {
  if (predicate == llvm::CmpInst::ICMP_EQ) return;
  if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate)) std::swap(left, right);
  std::vector<Claim> claims;
  const bool is_signed = !llvm::CmpInst::isUnsigned(predicate);
  const auto low = exact_line_of(left, is_signed, claims);
  const auto high = exact_line_of(right, is_signed, claims);
  if (!low || !high) return;

  // The loop goes on while a gap is positive, and each iteration narrows the gap by a step.
  const llvm::SCEV* gap = evolution_.getMinusSCEV(high->start, low->start);
  const llvm::SCEV* step = evolution_.getMinusSCEV(low->step, high->step);
  if (predicate == llvm::CmpInst::ICMP_NE && evolution_.isKnownNegative(step)) {
    gap = evolution_.getNegativeSCEV(gap);
    step = evolution_.getNegativeSCEV(step);
  }
  if (evolution_.isKnownNonPositive(step)) return;
  if (llvm::CmpInst::isNonStrictPredicate(predicate)) gap = evolution_.getAddExpr(gap, number(1));

  const llvm::SCEV* less = evolution_.getMinusSCEV(step, number(1));
  const llvm::SCEV* count =
      evolution_.getUDivExpr(evolution_.getAddExpr(evolution_.getSMaxExpr(gap, number(0)), less),
                             evolution_.getUMaxExpr(step, number(1)));
  comparisons_.insert({less, number(small_factor)});
  comparisons_.insert({count, number(small_factor)});
  if (predicate == llvm::CmpInst::ICMP_NE) {
    comparisons_.insert(
        {evolution_.getMinusSCEV(gap, evolution_.getMulExpr(count, step)), number(1)});
  }
  require(claims, count);
  bounds_.push_back({stay, count});
}

void RangeTest::require(const std::vector<Claim>& claims, const llvm::SCEV* last_iteration) {
  for (const auto& [line, lowest, size] : claims) {
    const llvm::SCEV* first = evolution_.getMinusSCEV(line.start, lowest);
    comparisons_.insert({first, size});
    comparisons_.insert(
        {evolution_.getAddExpr(first, evolution_.getMulExpr(line.step, last_iteration)), size});
    comparisons_.insert(
        {evolution_.getAddExpr(line.step, number(small_factor)), number(2 * small_factor)});
  }
}

bool RangeTest::cover(const AccessSite& site, llvm::Value* limit) {
  std::vector<Claim> claims;
  const auto offset = line_of(evolution_.getSCEV(site.offset), claims);
  if (!offset || bounds_.empty()) return false;
  claims.push_back({*offset, number(0), evolution_.getSCEV(limit)});

  // This is -1 if the access never happens. The test may then go either way.
  llvm::SmallVector<const llvm::SCEV*> last_iterations;
  for (const Bound& bound : bounds_) {
    const bool is_behind = dominators_.dominates(bound.stay, site.instruction->getParent());
    last_iterations.push_back(evolution_.getMinusSCEV(bound.count, number(is_behind ? 1 : 0)));
  }
  require(claims, evolution_.getSMinExpr(last_iterations));
  return true;
}

llvm::Value* RangeTest::emit() {
  llvm::Instruction* end = loop_.getLoopPreheader()->getTerminator();
  llvm::SCEVExpander expander(evolution_, end->getDataLayout(), "range");
  llvm::IRBuilder<> builder(end);
  llvm::Value* holds = builder.getTrue();
  for (const auto& [value, limit] : comparisons_) {
    if (evolution_.getUnsignedRangeMax(value).ult(evolution_.getUnsignedRangeMin(limit))) continue;
    llvm::Value* left = expander.expandCodeFor(value, nullptr, end);
    llvm::Value* is_below =
        builder.CreateICmpULT(left, expander.expandCodeFor(limit, nullptr, end));
    holds = builder.CreateAnd(is_below, holds);
  }
  return holds;
}

}  // namespace clyoke::compiler
