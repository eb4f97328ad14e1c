# The ready jobs are embedded, so the program needs no other file than its helper.
include(GNUInstallDirs)
install(TARGETS clyoke)
set(helper_destination DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/clyoke)
if(CLYOKE_COMPILER)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/clyoke-compiler ${helper_destination})
else()
  # Only a target is stripped.
  install(TARGETS clyoke-compiler ${helper_destination})
endif()
clyoke_install_arrow(${helper_destination})
# It ties its user to one MPI, so it gets a package of its own.
if(TARGET clyoke-mpi)
  install(TARGETS clyoke-mpi COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES third_party/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/third_party)
clyoke_install_notices(${CMAKE_INSTALL_DOCDIR}/third_party)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

# Without -n, gzip would store the time, and no two builds would be alike.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/clyoke.1)
execute_process(COMMAND gzip -9n COMMAND_ERROR_IS_FATAL ANY
  INPUT_FILE ${PROJECT_SOURCE_DIR}/packaging/clyoke.1 OUTPUT_FILE ${PROJECT_BINARY_DIR}/clyoke.1.gz)
install(FILES ${PROJECT_BINARY_DIR}/clyoke.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/clyoke.bash RENAME clyoke
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/clyoke)
install(TARGETS clyoke_library EXPORT clyoke INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/clyoke TYPE INCLUDE)
install(EXPORT clyoke NAMESPACE clyoke:: FILE clyoke-config.cmake DESTINATION ${config_folder})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(clyoke-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/clyoke-config-version.cmake DESTINATION ${config_folder})

file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/clyoke.pc.in clyoke.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clyoke.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clyoke authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME clyoke)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS pocl-opencl-icd)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, clinfo, oclgrind")
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/triggers)
set(CPACK_DEBIAN_UNSPECIFIED_DESCRIPTION
"clyoke cuts a file of any size into chunks, deals them to all of a machine's
OpenCL devices, and writes the results in order. You write the kernel and no
host code. It also checks, tunes and times kernels.

This package holds the program, and the C++ library with its headers.")
set(CPACK_DEBIAN_MPI_PACKAGE_NAME clyoke-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "clyoke (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS openmpi-bin)
set(CPACK_DEBIAN_MPI_DESCRIPTION "This package holds clyoke-mpi, which spreads a run over several machines.")
include(CPack)
