# Makes the program `app`, with each CONFIG_ line of a settings file as a definition.
macro(add_app sdk settings)
  add_executable(app "${sdk}/start.c")
  target_include_directories(app PRIVATE "${sdk}")
  file(STRINGS "${CMAKE_SOURCE_DIR}/${settings}" lines REGEX "^CONFIG_")
  target_compile_definitions(app PRIVATE ${lines})
endmacro()
