# Gives a target of ours the project's warnings, and includes relative to the project's root.
function(exampled_configure target)
  target_compile_options(${target} PRIVATE ${EXAMPLED_WARNINGS})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

# Makes the library exampled::NAME of the sources in these subfolders of the current folder, where "."
# is the folder itself; by default, of all its sources but main.cc. Headers under include/ are public
# and get installed.
#
#   exampled_layer(NAME [FOLDERS FOLDER...] [PUBLIC LIBRARY...] [PRIVATE LIBRARY...])
function(exampled_layer name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;PUBLIC;PRIVATE" ${ARGN})
  if(ARG_FOLDERS)
    list(TRANSFORM ARG_FOLDERS APPEND /*.cc)
    file(GLOB sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
    list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  endif()
  add_library(exampled_${name} STATIC ${sources})
  add_library(exampled::${name} ALIAS exampled_${name})
  set_target_properties(exampled_${name} PROPERTIES EXPORT_NAME ${name})
  exampled_configure(exampled_${name})
  target_compile_features(exampled_${name} PUBLIC cxx_std_20)
  target_link_libraries(exampled_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(exampled_${name} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()

# Makes the program NAME: exampled_program(NAME SOURCES... LINK LIBRARIES...).
function(exampled_program name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  exampled_configure(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
endfunction()
