lyre_test(test_checkpoint lyre_test_support)
lyre_test(test_model_config lyre_test_support)
lyre_test(test_weight_files lyre_test_support)
lyre_test(test_hub lyre_test_support Threads::Threads)
target_sources(test_hub PRIVATE mock_hub.c)

add_executable(copy_model copy_model.c)
target_link_libraries(copy_model PRIVATE lyre_checkpoints)
