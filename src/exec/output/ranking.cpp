#include <exception>
#include <utility>

#include "clyoke/error.h"
#include "exec/output/outputs.h"

namespace clyoke::exec {
namespace {

/// Records that have changed places no longer make up the rows of the input's array.
void make_each_record_a_row(Field& column) {
  column.is_single_record = false;
  if (values_in(column.row_shape) == column.values) return;
  column.row_shape = column.values == 1 ? Shape() : Shape{column.values};
}

}  // namespace

/// For the first destination beside whose rows stands all that `--by` names.
TopRows::Query Outputs::bind_query(const std::vector<Destination>& destinations,
                                   const job::Scope& parameters, const RunOptions& options) {
  std::exception_ptr first_error;
  for (const Destination& destination : destinations) {
    std::optional<job::RowCondition> key;
    try {
      key = bind(destination, parameters, options.by, "--by");
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
      continue;
    }
    ranked_rows_ = results_[destination.results.front()].rows;
    TopRows::Query query{*options.top, std::move(*key)};
    if (!options.where.empty())
      query.filter = bind(destination, parameters, options.where, "--where");
    return query;
  }
  if (first_error) std::rethrow_exception(first_error);
  throw Error(ErrorKind::arguments, "--top ranks the rows of an output, and there is none");
}

void Outputs::plan_top(const std::vector<Destination>& destinations, const job::Scope& parameters,
                       const RunOptions& options, std::shared_ptr<ThreadPool> pool) {
  TopRows::Query query = bind_query(destinations, parameters, options);
  std::vector<bool> is_kept(results_.size());
  for (const Destination& destination : destinations) {
    for (const std::size_t index : destination.results) {
      is_kept[index] = results_[index].rows == ranked_rows_;
      if (is_kept[index]) make_each_record_a_row(results_[index].column);
    }
  }
  top_ = std::make_unique<TopRows>(std::move(query), std::move(is_kept), std::move(pool));
}

}  // namespace clyoke::exec
