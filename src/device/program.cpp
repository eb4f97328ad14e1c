#include "device/program.h"

#include <algorithm>

#include "clyoke/error.h"
#include "device/launch_guard.h"
#include "device/quirks.h"
#include "device/signal_handlers.h"

namespace clyoke::device {
namespace {

template <cl_kernel_arg_info Name>
auto argument_info(const cl::Kernel& kernel, cl_uint index) {
  cl_int status = CL_SUCCESS;
  auto property = kernel.getArgInfo<Name>(index, &status);
  check(status, "clGetKernelArgInfo");
  return property;
}

Passing passing_of(cl_kernel_arg_address_qualifier qualifier) {
  if (qualifier == CL_KERNEL_ARG_ADDRESS_GLOBAL) return Passing::global_pointer;
  if (qualifier == CL_KERNEL_ARG_ADDRESS_CONSTANT) return Passing::constant_pointer;
  return qualifier == CL_KERNEL_ARG_ADDRESS_LOCAL ? Passing::local_pointer : Passing::value;
}

ArgumentSignature describe_argument(const cl::Kernel& kernel, cl_uint index) {
  ArgumentSignature info;
  info.name = quirks::name_in_source(argument_info<CL_KERNEL_ARG_NAME>(kernel, index));
  info.type_name = argument_info<CL_KERNEL_ARG_TYPE_NAME>(kernel, index);
  info.type_name.erase(info.type_name.find_last_not_of("* ") + 1);
  info.type = vector_type_named(info.type_name);
  if (info.type) info.size = info.type->size();
  info.passing = passing_of(argument_info<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(kernel, index));
  info.is_const =
      (argument_info<CL_KERNEL_ARG_TYPE_QUALIFIER>(kernel, index) & CL_KERNEL_ARG_TYPE_CONST) != 0;
  return info;
}

KernelSignature describe_kernel(const cl::Kernel& kernel, std::string_view name,
                                const cl::Device& device) {
  KernelSignature info;
  info.name = quirks::name_in_source(name);
  cl_uint count = 0;
  check(kernel.getInfo(CL_KERNEL_NUM_ARGS, &count), "clGetKernelInfo");
  for (cl_uint i = 0; i < count; ++i) info.arguments.push_back(describe_argument(kernel, i));
  const auto ask = [&](cl_kernel_work_group_info property, auto& answer) {
    check(kernel.getWorkGroupInfo(device, property, &answer), "clGetKernelWorkGroupInfo");
  };
  ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, info.required_local);
  ask(CL_KERNEL_WORK_GROUP_SIZE, info.largest_group);
  ask(CL_KERNEL_PRIVATE_MEM_SIZE, info.private_bytes);
  ask(CL_KERNEL_LOCAL_MEM_SIZE, info.local_bytes);
  // NVIDIA counts four bytes more than a kernel declares, and runs one that declares all there is.
  info.local_bytes -= info.local_bytes % 16;
  return info;
}

}  // namespace

void Kernel::set_memory(unsigned index, const Memory& memory) {
  check(handle_->setArg(index, *memory), "clSetKernelArg");
}

void Kernel::set_value(unsigned index, std::span<const std::byte> value) {
  check(handle_->setArg(index, value.size(), value.data()), "clSetKernelArg");
}

void Kernel::set_local_bytes(unsigned index, std::size_t size) {
  check(handle_->setArg(index, cl::Local(std::max<std::size_t>(size, 1))), "clSetKernelArg");
}

Program::Program(const cl::Context& context, const Info& info, std::string source,
                 Division division) {
  const cl::Device& device = *info.handle;
  const bool needs_guards = quirks::aborts_on_wider_launch(info.platform);
  // Guards cannot reach across devices, so each must build a source of its own.
  if (needs_guards && info.index > 0) {
    source += "\ntypedef int clyoke_device_" + std::to_string(info.index) + ";\n";
  }
  handle_ = create<cl::Program>("clCreateProgramWithSource", context, source, false);
  std::string options = "-cl-kernel-arg-info";
  if (division == Division::exact &&
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  const HandlerGuard handlers;
  const cl_int status = handle_->build({device}, options.c_str());
  // NVIDIA reports what its assembler rejects, such as too much local memory, as a bad binary.
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY) {
    std::string log = handle_->getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    log.erase(log.find_last_not_of("\n ") + 1);
    throw Error(ErrorKind::job, "the kernel does not compile:\n" + log);
  }
  check(status, "clBuildProgram");

  std::vector<cl::Kernel> kernels;
  // With no kernel in the source some drivers call this an error. The job reports it better.
  std::size_t kernel_count = 0;
  check(handle_->getInfo(CL_PROGRAM_NUM_KERNELS, &kernel_count), "clGetProgramInfo");
  if (kernel_count > 0) check(handle_->createKernels(&kernels), "clCreateKernelsInProgram");
  for (const cl::Kernel& kernel : kernels) {
    check(kernel.getInfo(CL_KERNEL_FUNCTION_NAME, &driver_names_.emplace_back()),
          "clGetKernelInfo");
    kernels_.push_back(describe_kernel(kernel, driver_names_.back(), device));
    if (quirks::understates_largest_group(info.name))
      kernels_.back().largest_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
    guards_.push_back(needs_guards ? std::make_shared<LaunchGuard>() : nullptr);
  }
}

Kernel Program::make_kernel(const std::string& name, const std::string& shown_name) const {
  const auto index = std::ranges::find(kernels_, name, &KernelSignature::name) - kernels_.begin();
  Kernel kernel;
  kernel.label_ = "kernel '" + shown_name + "'";
  kernel.handle_ = create<cl::Kernel>("clCreateKernel", *handle_, driver_names_.at(index).c_str());
  kernel.guard_ = guards_[index];
  return kernel;
}

}  // namespace clyoke::device
