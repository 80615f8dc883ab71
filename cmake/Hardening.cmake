# The protections that distributions build their packages with.
include(CheckCXXCompilerFlag)
include(CheckCXXSourceCompiles)
include(CheckPIESupported)

check_pie_supported()
add_link_options(LINKER:-z,relro,-z,now)
add_compile_options(-fstack-protector-strong)

# Only some processors have each of these. Clang merely warns of one that it has no use for.
set(CMAKE_REQUIRED_FLAGS -Werror)
foreach(flag -fstack-clash-protection -fcf-protection -mbranch-protection=standard)
  string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
  check_cxx_compiler_flag(${flag} ${supported})
  if(${supported})
    add_compile_options(${flag})
  endif()
endforeach()

# A level that the compiler or the packager has chosen stays. The sanitizers have their own checks,
# which these would hide.
set(CMAKE_REQUIRED_FLAGS -O2)
check_cxx_source_compiles("int main() { return _FORTIFY_SOURCE; }" FORTIFIED_ALREADY)
unset(CMAKE_REQUIRED_FLAGS)
if(NOT FORTIFIED_ALREADY AND NOT EXAMPLED_SANITIZE)
  add_compile_options("$<$<CONFIG:Release,MinSizeRel,RelWithDebInfo>:-D_FORTIFY_SOURCE=2>")
endif()
