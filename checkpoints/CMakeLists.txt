lyre_library(lyre_checkpoints lyre_core PkgConfig::jansson PkgConfig::curl PkgConfig::crypto
             OpenMP::OpenMP_C)
