// Times CLBlast's float product of two N x N matrices, as installed and untuned.
// usage: clblast_gemm P:D N
#include "measuring.h"
#include "plain_opencl.h"
// After plain_opencl.h, which sets the version of OpenCL.
#include <clblast_c.h>

#include <random>
#include <stdexcept>

int main(int argc, const char* const* argv) try {
  if (argc != 3) throw std::invalid_argument("usage: clblast_gemm P:D N");
  OpenDevice on(argv[1]);
  const std::size_t n = std::stoul(argv[2]);
  std::vector<float> values(n * n);
  std::minstd_rand random(1);
  std::ranges::generate(values,
                        [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  const auto matrix = [&] { return cl::Buffer(on.context, values.begin(), values.end(), false); };
  const cl::Buffer a = matrix();
  const cl::Buffer b = matrix();
  const cl::Buffer c = matrix();
  // The first round compiles.
  const double seconds = best_seconds(2, [&] {
    if (CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, a(),
                     0, n, b(), 0, n, 0, c(), 0, n, &on.queue(), nullptr) != CLBlastSuccess) {
      throw std::runtime_error("CLBlastSgemm failed");
    }
    on.queue.finish();
  });
  print_figure("seconds", seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "clblast_gemm: %s\n", error.what());
  return 1;
}
