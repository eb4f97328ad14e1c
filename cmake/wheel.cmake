# What a wheel holds besides python/clyoke. Every binary lies in the package's folder, and finds the
# others there.
set(binaries clyoke_python clyoke clyoke-compiler)
set_target_properties(${binaries} PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS ${binaries} DESTINATION clyoke)
clyoke_install_arrow(DESTINATION clyoke)
install(FILES python/_clyoke_command.py DESTINATION .)
add_custom_target(wheel_contents)
add_dependencies(wheel_contents ${binaries})

# All the libraries that those need, but for the C and C++ runtimes. With the OpenCL loader among
# them, a machine that has no driver can be told how to get one.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
    EXECUTABLES "$<TARGET_FILE:clyoke>" "$<TARGET_FILE:clyoke-compiler>"
    PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
  foreach(library IN LISTS libraries)
    # A wheel holds no links, so each gets the name that it is asked for by.
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${CMAKE_INSTALL_PREFIX}/clyoke/${name}")
  endforeach()]])

set(notices ${SKBUILD_METADATA_DIR}/licenses/third_party)
clyoke_install_notices(${notices} ocl-icd-opencl-dev libfmt-dev libtomlplusplus-dev zlib1g-dev
  libzstd-dev liblzma-dev)
install(FILES third_party/README.md DESTINATION ${notices})
file(GLOB nanobind_notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_notice} DESTINATION ${notices}/nanobind)
