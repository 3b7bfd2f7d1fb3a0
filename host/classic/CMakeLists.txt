lyre_library(lyre_classic lyre_core)
