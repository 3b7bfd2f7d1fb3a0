foreach(name generate_songs time_tokenizer)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE lyre_data)
endforeach()
