# What find_package(exampled) needs, and what goes with the programs. The programs themselves and
# the headers are installed by their own folders.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/exampled)
install(TARGETS exampled_base exampled_proto exampled_formats exampled_ipc exampled_client
  EXPORT exampledTargets)
install(EXPORT exampledTargets NAMESPACE exampled:: DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/exampledConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES cmake/exampledConfig.cmake cmake/ClientDependencies.cmake
  ${PROJECT_BINARY_DIR}/exampledConfigVersion.cmake DESTINATION ${package_dir})

if(NOT EXAMPLED_PROGRAMS)
  return()
endif()

install(CODE "
  set(source_dir [[${PROJECT_SOURCE_DIR}]])
  set(bin_dir [[${CMAKE_INSTALL_BINDIR}]])
  set(sysconf_dir [[${CMAKE_INSTALL_SYSCONFDIR}]])")
install(SCRIPT cmake/InstallService.cmake)
install(FILES config/exampled.sysusers DESTINATION lib/sysusers.d RENAME exampled.conf)

foreach(program exampled examplectl)
  install(FILES packaging/completion.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/Manual.cmake)
# Laid out as in the checkout, so that the links between them hold.
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(FILES config/exampled.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)
install(DIRECTORY docs examples TYPE DOC
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
