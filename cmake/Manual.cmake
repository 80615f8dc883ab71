# The manual pages, which help2man makes from the programs' --help and the commented configuration.
find_program(HELP2MAN help2man)
if(NOT HELP2MAN OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR))
  message(STATUS "No manual pages: making them takes help2man, and runs the programs")
  return()
endif()

set(sources ${PROJECT_SOURCE_DIR}/packaging/man)
set(configuration ${PROJECT_SOURCE_DIR}/config/exampled.toml)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man)
set(pages)
foreach(name examplectl.1 exampled.toml.5 exampled.8)
  set(page ${PROJECT_BINARY_DIR}/man/${name})
  add_custom_command(OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -E env HELP2MAN=${HELP2MAN}
      ${sources}/make-page ${page} ${PROJECT_VERSION} $<TARGET_FILE_DIR:exampled> ${configuration}
      ${CMAKE_CROSSCOMPILING_EMULATOR}
    DEPENDS exampled examplectl ${configuration} ${sources}/${name}.in ${sources}/make-page
    VERBATIM)
  string(REGEX MATCH "[0-9]$" section ${name})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  list(APPEND pages ${page})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
