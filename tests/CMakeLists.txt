add_library(test_main OBJECT main.cpp)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src
  ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_main PUBLIC doctest::doctest ${RAPIDCHECK_LIBRARY})
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
clyoke_configure(test_main)

foreach(folder base compiler schedule io job device exec analyze api)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_main clyoke_${folder})
  clyoke_configure(${folder}_test)
  # Optimising the assertions would take longer than running them.
  target_compile_options(${folder}_test PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${folder}_test)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endforeach()

foreach(folder compiler job exec analyze api)
  add_dependencies(${folder}_test clyoke-compiler)
endforeach()

file(GLOB layer_sources CONFIGURE_DEPENDS layer/*.cpp)
add_library(test_layer MODULE ${layer_sources})
target_compile_options(test_layer PRIVATE -O0)
target_link_libraries(test_layer PRIVATE Threads::Threads)
target_include_directories(test_layer PRIVATE ${OpenCL_INCLUDE_DIRS})
set_target_properties(test_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
clyoke_configure(test_layer)

add_subdirectory(fuzz)

# Beside the compiler's helper, which it starts.
add_executable(print_bounds random_kernels/print_bounds.cpp)
target_link_libraries(print_bounds PRIVATE clyoke_compiler)
set_target_properties(print_bounds PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
clyoke_configure(print_bounds)

add_library(test_disk MODULE disk/disk.cpp)
target_compile_options(test_disk PRIVATE -O0)
set_target_properties(test_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
clyoke_configure(test_disk)

# The system's Python, which sees the distribution's NumPy and pytest.
find_program(CLYOKE_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(path IN LISTS command_tests)
  cmake_path(GET path STEM name)
  add_test(NAME ${name} COMMAND ${CLYOKE_PYTHON} -B -m pytest -q -p no:cacheprovider ${path})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CLYOKE=$<TARGET_FILE:clyoke>)
endforeach()
# It builds the library twice more, so it starts first and gets longer.
set_tests_properties(test_package PROPERTIES COST 1000 TIMEOUT 1200)

if(CLYOKE_PYTHON_MODULE)
  file(GLOB package_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(path IN LISTS package_tests)
    cmake_path(GET path STEM name)
    add_test(NAME python_${name}
      COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${path})
    set_tests_properties(python_${name} PROPERTIES
      ENVIRONMENT "CLYOKE=$<TARGET_FILE:clyoke>;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  endforeach()
  # These need pyarrow, Polars and DuckDB, which the same environment has.
  file(GLOB format_tests CONFIGURE_DEPENDS cli/formats/test_*.py)
  foreach(path IN LISTS format_tests)
    cmake_path(GET path STEM name)
    add_test(NAME formats_${name}
      COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${path})
    set_tests_properties(formats_${name} PROPERTIES ENVIRONMENT CLYOKE=$<TARGET_FILE:clyoke>)
  endforeach()
endif()

# test_package.py builds these as an outsider would. They are listed here for clang-tidy.
add_library(outside_sources OBJECT EXCLUDE_FROM_ALL
  outside/many_threads.cpp ../docs/eight-threads/main.cpp ../docs/steering/main.cpp)
target_link_libraries(outside_sources PRIVATE clyoke::clyoke)
set_target_properties(outside_sources PROPERTIES UNITY_BUILD OFF)
clyoke_configure(outside_sources)
