lyre_library(lyre_cases lyre_core)
