lyre_library(lyre_report lyre_core lyre_data lyre_tokenizer PkgConfig::jansson PkgConfig::utf8proc
             PkgConfig::xxhash OpenMP::OpenMP_C)
