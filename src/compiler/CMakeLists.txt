clyoke_module(compiler clyoke_base)
target_include_directories(clyoke_compiler SYSTEM PRIVATE ${CEREAL_INCLUDE_DIR})
target_compile_definitions(clyoke_compiler PRIVATE CLYOKE_VERSION="${PROJECT_VERSION}")

if(CLYOKE_COMPILER)
  configure_file(${CLYOKE_COMPILER} ${PROJECT_BINARY_DIR}/clyoke-compiler COPYONLY)
  add_custom_target(clyoke-compiler)
  return()
endif()

set(base_header ${CMAKE_CURRENT_BINARY_DIR}/opencl-c-base.inc)
file(READ ${CLANG_OPENCL_HEADER} text)
file(WRITE ${base_header}.new "R\"header(${text})header\"\n")
file(COPY_FILE ${base_header}.new ${base_header} ONLY_IF_DIFFERENT)

file(GLOB library_files CONFIGURE_DEPENDS helper/library/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library_files})
set(library ${CMAKE_CURRENT_BINARY_DIR}/library.inc)
file(WRITE ${library}.new "")
foreach(file IN LISTS library_files)
  file(READ ${file} text)
  file(APPEND ${library}.new "R\"library(${text})library\"\n")
endforeach()
file(COPY_FILE ${library}.new ${library} ONLY_IF_DIFFERENT)

# LLVM lives in a program of its own, since it cannot share a process with a driver's copy. Linked
# statically, it starts in a fraction of the time.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS helper/*.cpp)
add_executable(clyoke-compiler ${sources})
target_include_directories(clyoke-compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set_source_files_properties(helper/frontend/virtual_files.cpp helper/widen/library_calls.cpp
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(helper/main.cpp PROPERTIES
  COMPILE_DEFINITIONS CLYOKE_VERSION="${PROJECT_VERSION}")
target_link_libraries(clyoke-compiler PRIVATE clyoke_compiler llvm_libraries)
set_target_properties(clyoke-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
clyoke_configure(clyoke-compiler)
