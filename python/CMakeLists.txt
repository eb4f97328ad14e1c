find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# From Python 3.12 on, one build serves every later version.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(clyoke_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN clyoke
  ${sources})
target_link_libraries(clyoke_python PRIVATE clyoke_api)
target_compile_definitions(clyoke_python PRIVATE CLYOKE_VERSION="${PROJECT_VERSION}")
# The library's own symbols stay hidden from whatever else the interpreter loads.
target_link_options(clyoke_python PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(clyoke_python clyoke-compiler)
clyoke_configure(clyoke_python)
foreach(runtime nanobind-static nanobind-static-abi3)
  if(TARGET ${runtime})
    set_target_properties(${runtime} PROPERTIES CXX_STANDARD 20 UNITY_BUILD OFF
      EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()

# With build/python on PYTHONPATH, the package works without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/clyoke)
set_target_properties(clyoke_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS clyoke/*.py clyoke/*.pyi clyoke/py.typed)
if(TARGET clyoke-arrow)
  list(APPEND package_files ${PROJECT_BINARY_DIR}/libclyoke-arrow.so)
endif()
foreach(path IN LISTS package_files ITEMS ${PROJECT_BINARY_DIR}/clyoke-compiler)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
