lyre_library(lyre_bench lyre_cases lyre_classic lyre_device lyre_model lyre_checkpoints
             PkgConfig::jansson)
