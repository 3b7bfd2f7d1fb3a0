add_library(lyre_test_programs STATIC programs.c workspace.c)
target_link_libraries(lyre_test_programs PUBLIC lyre_test_support)
target_compile_definitions(lyre_test_programs PRIVATE
                           LYRE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

foreach(name test_train_gpu test_resume test_commands)
  lyre_test(${name} lyre_test_programs)
  add_dependencies(${name} train_gpu)
endforeach()
add_dependencies(test_commands lyre)
