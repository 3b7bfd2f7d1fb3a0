lyre_library(lyre_core m PkgConfig::jansson)
