# What find_package(exampled) needs. The programs and headers are installed by their own folders.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/exampled)
install(TARGETS exampled_proto exampled_formats exampled_ipc exampled_client EXPORT exampledTargets)
install(EXPORT exampledTargets NAMESPACE exampled:: DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/exampledConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES cmake/exampledConfig.cmake cmake/ClientDependencies.cmake
  ${PROJECT_BINARY_DIR}/exampledConfigVersion.cmake DESTINATION ${package_dir})
install(FILES config/exampled.toml DESTINATION ${CMAKE_INSTALL_DOCDIR})
