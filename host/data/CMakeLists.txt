lyre_library(lyre_data lyre_core lyre_tokenizer Found::csv PkgConfig::archive PkgConfig::jansson
             PkgConfig::utf8proc PkgConfig::xxhash OpenMP::OpenMP_C)
