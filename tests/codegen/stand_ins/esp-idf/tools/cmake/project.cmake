include("$ENV{IDF_PATH}/../settings.cmake")

function(idf_component_register)
  cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
  target_sources(app PRIVATE ${given_SRCS})
  target_include_directories(app PRIVATE ${given_INCLUDE_DIRS})
endfunction()

macro(project name)
  _project(${name} C)
  add_app("$ENV{IDF_PATH}" sdkconfig.defaults)
  add_subdirectory(main)
endmacro()
