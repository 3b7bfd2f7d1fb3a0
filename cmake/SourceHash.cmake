# A script: writes source_hash.h, with one hash of the contents of all SOURCES.
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} part)
  string(SHA256 hash "${hash}${part}")
endforeach()
file(WRITE source_hash.h "#define LYRE_SOURCE_HASH \"${hash}\"\n")
