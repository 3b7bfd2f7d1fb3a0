add_library(lyre_model_rig STATIC rig.c)
target_link_libraries(lyre_model_rig PUBLIC lyre_model lyre_cpu lyre_test_support)

lyre_test(test_gradients lyre_model_rig)
lyre_test(test_updates lyre_model_rig)
lyre_test(test_batches lyre_model_rig)

add_executable(model_probe model_probe.c)
target_link_libraries(model_probe PRIVATE lyre_model lyre_checkpoints lyre_device)
