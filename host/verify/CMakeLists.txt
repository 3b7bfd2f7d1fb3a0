add_subdirectory(cases)
lyre_library(lyre_verify lyre_cases lyre_device PkgConfig::xxhash)
