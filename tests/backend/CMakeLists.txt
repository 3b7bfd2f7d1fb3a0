file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.c)
add_library(backend_checks STATIC check.c scenarios.c ${reference_sources})
target_compile_options(backend_checks PRIVATE ${OpenMP_C_FLAGS})
target_link_libraries(backend_checks PUBLIC lyre_cases)

# With OpenMP linked in and unused libraries dropped, it runs on a machine that has only libc.
add_executable(test_backend test_backend.c)
target_compile_definitions(test_backend PRIVATE OPEN_DEVICE=lyre_cuda_library_open)
target_link_options(test_backend PRIVATE LINKER:--as-needed)
target_link_libraries(test_backend PRIVATE backend_checks lyre_cuda_loader -l:libgomp.a
                      Threads::Threads)

add_executable(test_backend_cpu test_backend.c)
target_compile_definitions(test_backend_cpu PRIVATE OPEN_DEVICE=lyre_cpu_open)
target_link_libraries(test_backend_cpu PRIVATE backend_checks lyre_cpu OpenMP::OpenMP_C)
add_test(NAME backend_cpu COMMAND test_backend_cpu)

lyre_test(test_dropout lyre_test_support)
lyre_test(test_steps lyre_test_support lyre_model lyre_device)
