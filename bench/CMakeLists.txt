# The peers and ceilings that the Python benchmarks call. They land beside the program.
function(clyoke_peer name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL Threads::Threads ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  clyoke_configure(${name})
endfunction()

clyoke_peer(ceilings)
clyoke_peer(sharing clyoke_clyoke)

find_library(CLBLAST_LIBRARY clblast)
if(CLBLAST_LIBRARY)
  clyoke_peer(clblast_gemm ${CLBLAST_LIBRARY})
endif()
