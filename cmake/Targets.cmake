# lyre_library(NAME DEPENDENCY...): a static library of the C files in the current folder.
function(lyre_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# lyre_test(NAME DEPENDENCY...): a cmocka program from NAME.c, run by CTest. Exit 77 means skipped.
function(lyre_test name)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE ${ARGN} PkgConfig::cmocka)
  target_compile_definitions(${name} PRIVATE LYRE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
