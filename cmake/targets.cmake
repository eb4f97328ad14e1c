# Settings that every target of the project shares.
function(clyoke_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    # GCC 12 reports overlaps that do not exist in std::string's operator+.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<BOOL:${CLYOKE_WERROR}>:-Werror>)
endfunction()

# Makes the library clyoke_<folder> from src/<folder>. Further arguments are what it links.
function(clyoke_module folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/compiler/helper/")
  add_library(clyoke_${folder} STATIC ${sources})
  target_include_directories(clyoke_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(clyoke_${folder} PUBLIC fmt::fmt Threads::Threads ${ARGN})
  # The shared library is made of the same objects.
  set_target_properties(clyoke_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(clyoke_${folder} PRIVATE -fno-semantic-interposition)
  clyoke_configure(clyoke_${folder})
endfunction()

# Installs the notices of what is compiled into the binaries, and of any further Debian packages.
function(clyoke_install_notices destination)
  foreach(package llvm-19-dev libclang-19-dev libcereal-dev libcxxopts-dev nlohmann-json3-dev
      libxxhash-dev libstb-dev opencl-clhpp-headers ${ARGN})
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} OPTIONAL DESTINATION ${destination} RENAME ${package}.copyright)
  endforeach()
  install(FILES ${CLYOKE_ARROW_NOTICES} DESTINATION ${destination}/arrow)
endfunction()
