lyre_test(test_cuda_device lyre_test_support lyre_cuda_loader)
if(TARGET lyre_cuda_emulated)
  add_test(NAME test_cuda_device_emulated COMMAND test_cuda_device)
  set_tests_properties(test_cuda_device_emulated PROPERTIES
                       ENVIRONMENT LYRE_CUDA_LIBRARY=$<TARGET_FILE:lyre_cuda_emulated>)
endif()
