# The manual pages, made from the programs' --help and the commented configuration.
if(CMAKE_CROSSCOMPILING)
  message(STATUS "No manual pages: making them runs the programs")
  return()
endif()

set(templates ${PROJECT_SOURCE_DIR}/packaging/man)
set(configuration ${PROJECT_SOURCE_DIR}/config/exampled.toml)
file(GLOB converters CONFIGURE_DEPENDS ${templates}/*.awk)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man)
set(pages)
foreach(name examplectl.1 exampled.toml.5 exampled.8)
  set(page ${PROJECT_BINARY_DIR}/man/${name})
  add_custom_command(OUTPUT ${page}
    COMMAND ${templates}/expand ${templates}/${name}.in ${page} ${PROJECT_VERSION}
      $<TARGET_FILE_DIR:exampled> ${configuration}
    DEPENDS exampled examplectl ${configuration} ${templates}/${name}.in ${templates}/expand
      ${converters}
    VERBATIM)
  string(REGEX MATCH "[0-9]$" section ${name})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  list(APPEND pages ${page})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
