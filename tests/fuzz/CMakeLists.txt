# scripts/fuzz builds and runs this. Otherwise it is only listed, for clang-tidy to find.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz EXCLUDE_FROM_ALL ${sources})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz PRIVATE clyoke_io clyoke_job)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bundle)
clyoke_configure(fuzz)

if(CLYOKE_FUZZ)
  # These parsers lie in folders that would take long to build whole.
  foreach(parser cli/batch_file cli/oclgrind_log cli/text)
    target_sources(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src/${parser}.cpp)
  endforeach()
  set(checks -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  foreach(target clyoke_base clyoke_data clyoke_io clyoke_job fuzz)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link ${checks})
  endforeach()
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer ${checks})
endif()
