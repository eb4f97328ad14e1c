clyoke_module(schedule)
clyoke_module(io PkgConfig::decompression)
clyoke_module(job PkgConfig::tomlplusplus PkgConfig::muparser)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl_kernels/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.inc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/cl_kernels -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)
target_sources(clyoke_job PRIVATE ${embedded})
target_include_directories(clyoke_job PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
