// Times CLBlast's float product of two N x N matrices, as installed and untuned.
// usage: clblast_gemm PLATFORM DEVICE N. Prints the best time in seconds.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
// After opencl.hpp, which sets the version of OpenCL.
#include <clblast_c.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

double best_seconds(const cl::Device& device, std::size_t n) {
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  std::vector<float> values(n * n);
  std::minstd_rand random(1);
  std::ranges::generate(values,
                        [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  const auto matrix = [&] {
    return cl::Buffer(context, CL_MEM_COPY_HOST_PTR, n * n * sizeof(float), values.data());
  };
  const cl::Buffer a = matrix();
  const cl::Buffer b = matrix();
  const cl::Buffer c = matrix();

  std::chrono::duration<double> best = std::chrono::hours(1);
  // The first round compiles.
  for (int round = 0; round < 2; ++round) {
    const auto began = std::chrono::steady_clock::now();
    if (CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, a(),
                     0, n, b(), 0, n, 0, c(), 0, n, &queue(), nullptr) != CLBlastSuccess) {
      throw std::runtime_error("CLBlastSgemm failed");
    }
    queue.finish();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - began);
  }
  return best.count();
}

}  // namespace

int main(int argc, const char* const* argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: clblast_gemm PLATFORM DEVICE N");
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> devices;
    platforms.at(std::stoul(argv[1])).getDevices(CL_DEVICE_TYPE_ALL, &devices);
    std::printf("%f\n", best_seconds(devices.at(std::stoul(argv[2])), std::stoul(argv[3])));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clblast_gemm: %s\n", error.what());
    return 1;
  }
}
