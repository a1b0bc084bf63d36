# Nothing that is installed names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nas)
set(shared_folder ${CMAKE_INSTALL_DATADIR}/tlbo-nas)

install(TARGETS nas EXPORT nas)
install(EXPORT nas NAMESPACE nas:: FILE nas-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(nas-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/nas-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY include/nas TYPE INCLUDE)

file(RELATIVE_PATH include_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT nas.pc @ONLY CONTENT [[
Name: nas
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@include_folder@
Libs: -L${pcfiledir}/.. -lnas
]])
install(FILES ${PROJECT_BINARY_DIR}/nas.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nas-job TYPE BIN)
install(DIRECTORY configs examples jobs networks peers DESTINATION ${shared_folder}
  PATTERN nas-job EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CHANGELOG.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tlbo-nas maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Searches a data set for a small neural network within size limits and a time budget,\non cores or GPUs, alone or across a cluster.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# CUDA is no dependency: without it the plug-in does not load, and the CPU trains.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "dataset-fashion-mnist, slurm-client")
include(CPack)
