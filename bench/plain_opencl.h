// OpenCL as a program without clyoke would use it.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <string>
#include <vector>

struct OpenDevice {
  /// `id` is P:D, as `clyoke devices` prints it.
  explicit OpenDevice(const std::string& id) : device(find(id)) {}

  bool is_cpu() const { return device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU; }
  std::size_t units() const { return device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(); }

  cl::Buffer zeros(std::size_t size) const {
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, size);
    queue.enqueueFillBuffer(buffer, cl_uchar{0}, 0, size);
    return buffer;
  }

  /// Builds the kernel `work` with the `options`, and sets its arguments.
  template <class... Arguments>
  cl::Kernel kernel(const char* source, const std::string& options,
                    const Arguments&... arguments) const {
    const cl::Program program(context, source);
    program.build(options.c_str());
    cl::Kernel built(program, "work");
    cl_uint index = 0;
    (built.setArg(index++, arguments), ...);
    return built;
  }

  cl::Device device;
  cl::Context context{device};
  cl::CommandQueue queue{context, device};

 private:
  static cl::Device find(const std::string& id) {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> devices;
    platforms.at(std::stoul(id)).getDevices(CL_DEVICE_TYPE_ALL, &devices);
    return devices.at(std::stoul(id.substr(id.find(':') + 1)));
  }
};
