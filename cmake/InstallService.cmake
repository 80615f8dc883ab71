# Installs the units and the configuration. It runs at install time, because only then is the prefix
# certain (cmake --install --prefix). Install.cmake sets source_dir, bin_dir and sysconf_dir.
cmake_policy(VERSION 3.22)

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
cmake_path(ABSOLUTE_PATH bin_dir BASE_DIRECTORY "${prefix}")
if(prefix STREQUAL "/usr")
  cmake_path(ABSOLUTE_PATH sysconf_dir BASE_DIRECTORY "/")
else()
  cmake_path(ABSOLUTE_PATH sysconf_dir BASE_DIRECTORY "${prefix}")
endif()

# The units in config/ are written for the prefix /usr.
function(install_units from manager)
  cmake_path(APPEND prefix lib/systemd ${manager} OUTPUT_VARIABLE to)
  file(INSTALL "${from}/exampled.service" "${from}/exampled.socket" DESTINATION "${to}")
  file(READ "${from}/exampled.service" unit)
  string(REPLACE "=/usr/bin/" "=${bin_dir}/" unit "${unit}")
  string(REPLACE " /etc/exampled/" " ${sysconf_dir}/exampled/" unit "${unit}")
  file(WRITE "$ENV{DESTDIR}${to}/exampled.service" "${unit}")
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()
install_units("${source_dir}/config" system)
install_units("${source_dir}/config/user" user)

file(INSTALL DESTINATION "${sysconf_dir}/exampled/conf.d" TYPE DIRECTORY FILES "")
if(EXISTS "$ENV{DESTDIR}${sysconf_dir}/exampled/exampled.toml")
  message(STATUS "Keeping: $ENV{DESTDIR}${sysconf_dir}/exampled/exampled.toml")
else()
  file(INSTALL "${source_dir}/config/exampled.toml" DESTINATION "${sysconf_dir}/exampled")
endif()
