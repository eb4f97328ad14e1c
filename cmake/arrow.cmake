# Finds Apache Arrow's C++ library: the system's, or else the one in a pyarrow wheel. It makes the
# target arrow_libraries if there is either, and lists a wheel's files in CLYOKE_ARROW_FILES.
set(CLYOKE_PYARROW "" CACHE PATH "The folder of a pyarrow package whose libraries to build against")
set(CLYOKE_ARROW_FILES "")

if(NOT CLYOKE_PYARROW AND NOT SKBUILD)
  pkg_check_modules(system_arrow QUIET IMPORTED_TARGET arrow>=21 arrow-json parquet)
endif()
if(system_arrow_FOUND)
  add_library(arrow_libraries INTERFACE)
  target_link_libraries(arrow_libraries INTERFACE PkgConfig::system_arrow)
else()
  set(pyarrow ${CLYOKE_PYARROW})
  if(NOT pyarrow AND SKBUILD)
    execute_process(OUTPUT_VARIABLE pyarrow OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
      COMMAND ${Python_EXECUTABLE} -c
        "import importlib.util as u; print(*u.find_spec('pyarrow').submodule_search_locations)")
  endif()
  if(pyarrow)
    file(GLOB CLYOKE_ARROW_FILES ${pyarrow}/libparquet.so.* ${pyarrow}/libarrow.so.*)
    if(NOT CLYOKE_ARROW_FILES)
      message(FATAL_ERROR "${pyarrow} holds no libarrow and libparquet")
    endif()
    file(GLOB CLYOKE_ARROW_NOTICES ${pyarrow}-*.dist-info/licenses/*)
    add_library(arrow_libraries INTERFACE)
    target_include_directories(arrow_libraries SYSTEM INTERFACE ${pyarrow}/include)
    target_link_libraries(arrow_libraries INTERFACE ${CLYOKE_ARROW_FILES})
  else()
    message(STATUS "Without Apache Arrow, clyoke will not read or write Parquet and Arrow")
  endif()
endif()

# Installs the plug-in, and beside it the libraries that the system does not have. The arguments
# are those of install(FILES).
function(clyoke_install_arrow)
  if(TARGET clyoke-arrow)
    install(TARGETS clyoke-arrow LIBRARY ${ARGN})
    install(FILES ${CLYOKE_ARROW_FILES} ${ARGN})
  endif()
endfunction()
