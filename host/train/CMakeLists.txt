lyre_library(lyre_train lyre_model lyre_data lyre_checkpoints lyre_tokenizer lyre_device lyre_verify
             lyre_ranks lyre_report PkgConfig::inih PkgConfig::jansson PkgConfig::utf8proc
             PkgConfig::xxhash Threads::Threads)
target_compile_definitions(lyre_train PUBLIC LYRE_VERSION="${PROJECT_VERSION}")
