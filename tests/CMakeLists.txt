foreach(folder support core tokenizer checkpoints data emulator backend cuda cpu model classic
               train cli ranks report fuzz)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
