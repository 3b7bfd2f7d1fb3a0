lyre_library(lyre_tokenizer lyre_core PkgConfig::utf8proc PkgConfig::xxhash)
