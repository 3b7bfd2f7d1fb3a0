lyre_library(lyre_test_support lyre_checkpoints PkgConfig::cmocka)
