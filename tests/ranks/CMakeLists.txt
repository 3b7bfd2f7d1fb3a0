lyre_test(test_places lyre_train lyre_test_support)

if(TARGET lyre_cuda_emulated AND NCCL_INCLUDE_DIR)
  add_library(lyre_test_launch STATIC launch.c)
  target_link_libraries(lyre_test_launch PUBLIC lyre_test_programs)
  foreach(name test_ranks test_rank_faults)
    lyre_test(${name} lyre_test_launch)
    add_dependencies(${name} train_gpu lyre_cuda_emulated)
    set_tests_properties(${name} PROPERTIES TIMEOUT 900
                         ENVIRONMENT LYRE_CUDA_LIBRARY=$<TARGET_FILE:lyre_cuda_emulated>)
  endforeach()
endif()
