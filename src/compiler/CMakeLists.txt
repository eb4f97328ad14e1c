clyoke_module(compiler clyoke_base)

# LLVM lives in a program of its own, since it cannot share a process with a driver's copy. Linked
# statically, it starts in a fraction of the time.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS helper/*.cpp)
add_executable(clyoke-compiler ${sources})
target_include_directories(clyoke-compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(clyoke-compiler PRIVATE clyoke_compiler llvm_libraries)
set_target_properties(clyoke-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
clyoke_configure(clyoke-compiler)
