lyre_test(test_sentiment lyre_report lyre_test_support)
lyre_test(test_counting lyre_report lyre_test_support)
lyre_test(test_pages lyre_report lyre_test_programs)
add_dependencies(test_pages lyre train_gpu)

# For tests/parity/test_stats.py.
add_executable(score_texts score_texts.c)
target_link_libraries(score_texts PRIVATE lyre_report)
