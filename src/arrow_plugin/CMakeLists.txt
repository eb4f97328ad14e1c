# Only this links Apache Arrow, so that a run which needs none of its formats does not load it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clyoke-arrow MODULE ${sources})
target_include_directories(clyoke-arrow PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(clyoke-arrow PRIVATE arrow_libraries)
target_compile_definitions(clyoke-arrow PRIVATE CLYOKE_VERSION="${PROJECT_VERSION}")
target_link_options(clyoke-arrow PRIVATE
  LINKER:-z,defs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(clyoke-arrow PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH $ORIGIN)
clyoke_configure(clyoke-arrow)
# Whatever reads files needs it at run time, as it needs the compiler's helper.
add_dependencies(clyoke-compiler clyoke-arrow)
