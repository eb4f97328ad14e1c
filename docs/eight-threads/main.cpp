// Eight threads share one Engine, and each gets an even part of every device's time.
#include <clyoke/engine.h>

#include <cstdio>
#include <future>
#include <numeric>
#include <vector>

constexpr const char* source = R"(
  kernel void scale(global const int* x, global int* y, int factor) {
    size_t i = get_global_id(0);
    y[i] = factor * x[i];
  })";

long scaled_sum(clyoke::Engine& engine, const clyoke::Job& job, int factor) {
  std::vector<int> x(100'000);
  std::vector<int> y(x.size());
  std::iota(x.begin(), x.end(), 1);

  clyoke::RunOptions options;
  options.inputs = {clyoke::Input::of(x)};
  options.outputs = {clyoke::Output::into(y)};
  options.set("factor", factor);
  engine.submit(job, options).wait();
  return std::accumulate(y.begin(), y.end(), 0L);
}

clyoke::ArrayView scaled_transpose(clyoke::Engine& engine, const clyoke::Job& job) {
  const std::vector<double> matrix{1, 2, 3, 4, 5, 6};
  const auto transposed = clyoke::ArrayView::of(matrix.data(), {3, 2}, {8, 24});

  clyoke::ArrayView y;
  clyoke::RunOptions options;
  options.inputs = {clyoke::Input::of(transposed)};
  options.outputs = {
      clyoke::Output::arrays([&](const clyoke::ResultArray& result) { y = result.values; })};
  options.set("factor", 10);
  engine.submit(job, options).wait();
  return y;
}

int main() try {
  clyoke::Engine engine;
  const clyoke::Job job = clyoke::Job::from_source(source);
  std::vector<std::future<long>> sums;
  for (int factor = 1; factor <= 8; ++factor) {
    sums.push_back(std::async(std::launch::async, scaled_sum, std::ref(engine), job, factor));
  }
  for (std::future<long>& sum : sums) std::printf("%ld\n", sum.get());
  std::printf("%d\n", static_cast<const int*>(scaled_transpose(engine, job).data)[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
