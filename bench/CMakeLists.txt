# The peers and ceilings that measure.py calls. They land beside the program.
function(clyoke_peer name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL Threads::Threads)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  clyoke_configure(${name})
endfunction()

clyoke_peer(ceilings ceilings/kernels.cpp ceilings/main.cpp ceilings/stream.cpp
  ceilings/writing.cpp)
clyoke_peer(sharing sharing.cpp)
target_link_libraries(sharing PRIVATE clyoke_api)

find_library(CLBLAST_LIBRARY clblast)
if(CLBLAST_LIBRARY)
  clyoke_peer(clblast_gemm clblast_gemm.cpp)
  target_link_libraries(clblast_gemm PRIVATE ${CLBLAST_LIBRARY})
endif()
