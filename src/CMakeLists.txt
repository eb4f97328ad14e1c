clyoke_module(schedule)
clyoke_module(io PkgConfig::decompression)
target_include_directories(clyoke_io SYSTEM PRIVATE ${STB_INCLUDE_DIR})
clyoke_module(job PkgConfig::tomlplusplus PkgConfig::muparser)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl_kernels/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.inc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/cl_kernels -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)
add_custom_target(embedded_files DEPENDS ${embedded})
add_dependencies(clyoke_job embedded_files)
target_include_directories(clyoke_job PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

clyoke_module(device clyoke_schedule OpenCL::OpenCL)
clyoke_module(run clyoke_device clyoke_io clyoke_job clyoke_schedule)
clyoke_module(analyze clyoke_run)
clyoke_module(clyoke clyoke_analyze)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(clyoke ${cli_sources})
target_link_libraries(clyoke PRIVATE clyoke_clyoke cxxopts::cxxopts nlohmann_json::nlohmann_json)
target_compile_definitions(clyoke PRIVATE CLYOKE_VERSION="${PROJECT_VERSION}")
set_target_properties(clyoke PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
clyoke_configure(clyoke)
