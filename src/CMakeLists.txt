include(GNUInstallDirs)
clyoke_module(base ${CMAKE_DL_LIBS})
target_include_directories(clyoke_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# Where the compiler's helper and the Arrow plug-in lie, as seen from an installed program and
# library, and from the build's folders.
set(helper_folder ${CMAKE_INSTALL_FULL_LIBEXECDIR}/clyoke)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${helper_folder})
file(RELATIVE_PATH from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${helper_folder})
# A project that includes this one may have the library built into any folder.
set(from_build ${PROJECT_BINARY_DIR})
if(PROJECT_IS_TOP_LEVEL)
  set(from_build ..)
endif()
target_compile_definitions(clyoke_base PRIVATE
  CLYOKE_COMPANION_FOLDERS="${from_program}","${from_library}","${from_build}")

clyoke_module(data clyoke_base)
clyoke_module(schedule)
clyoke_module(io clyoke_data PkgConfig::decompression)
target_include_directories(clyoke_io SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_compile_definitions(clyoke_io PRIVATE ZLIB_CONST)
set_source_files_properties(io/arrow/plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS CLYOKE_VERSION="${PROJECT_VERSION}")
add_subdirectory(compiler)
if(TARGET arrow_libraries)
  add_subdirectory(arrow_plugin)
endif()
clyoke_module(job clyoke_compiler clyoke_data PkgConfig::tomlplusplus)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl_kernels/*)
include(${PROJECT_SOURCE_DIR}/cmake/case_folding.cmake)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/cl_kernels)
set(case_folding ${generated}/include/clyoke/case_folding.h)
clyoke_write_case_folding(${UNICODE_CASE_FOLDING} ${case_folding})
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.inc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/cl_kernels -DOUTPUT=${embedded}
          -DGENERATED=${generated} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_files} ${case_folding} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)
add_custom_target(embedded_files DEPENDS ${embedded})
add_dependencies(clyoke_job embedded_files)
target_include_directories(clyoke_job PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

clyoke_module(device clyoke_data clyoke_schedule OpenCL::OpenCL)
clyoke_module(exec clyoke_device clyoke_io clyoke_job clyoke_schedule)
clyoke_module(analyze clyoke_exec)
clyoke_module(api clyoke_analyze)

# What other projects link. Being shared, it hides every dependency from them.
add_library(clyoke_library SHARED $<TARGET_OBJECTS:clyoke_api>)
add_library(clyoke::clyoke ALIAS clyoke_library)
target_link_libraries(clyoke_library PRIVATE clyoke_analyze)
target_include_directories(clyoke_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
add_dependencies(clyoke_library clyoke-compiler)
target_compile_features(clyoke_library PUBLIC cxx_std_20)
# A thread that a driver holds may outlive any Engine, so the code must never be unloaded.
target_link_options(clyoke_library PRIVATE
  LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/library.map)
set_target_properties(clyoke_library PROPERTIES OUTPUT_NAME clyoke EXPORT_NAME clyoke
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(NOT CLYOKE_PROGRAM)
  return()
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")
add_library(clyoke_cli STATIC ${cli_sources})
target_link_libraries(clyoke_cli
  PUBLIC clyoke_api PRIVATE cxxopts::cxxopts nlohmann_json::nlohmann_json)
clyoke_configure(clyoke_cli)

function(clyoke_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE clyoke_cli)
  add_dependencies(${name} clyoke-compiler)
  target_compile_definitions(${name} PRIVATE CLYOKE_VERSION="${PROJECT_VERSION}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  clyoke_configure(${name})
endfunction()

clyoke_program(clyoke cli/main.cpp)
if(MPI_CXX_FOUND)
  file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.cpp)
  clyoke_program(clyoke-mpi ${mpi_sources})
  target_link_libraries(clyoke-mpi PRIVATE MPI::MPI_CXX)
endif()
