# corolit_add_suite(NAME DIR [SHARDS N] [ARGS FLAG...])
#
# Adds the suite in DIR to CTest: as the test NAME, or as NAME.1 to NAME.N, which `ctest -j` runs
# side by side. ARGS go to `corolit lit`. Set COROLIT_EXECUTABLE if corolit is not on PATH.

find_program(COROLIT_EXECUTABLE corolit REQUIRED)

function(corolit_add_suite name dir)
  cmake_parse_arguments(PARSE_ARGV 2 suite "" SHARDS ARGS)
  get_filename_component(dir "${dir}" ABSOLUTE)
  set(command "${COROLIT_EXECUTABLE}" lit "${dir}" ${suite_ARGS})
  if(NOT suite_SHARDS)
    add_test(NAME "${name}" COMMAND ${command})
    return()
  endif()
  foreach(shard RANGE 1 ${suite_SHARDS})
    add_test(NAME "${name}.${shard}"
             COMMAND ${command} -j1 --num-shards=${suite_SHARDS} --run-shard=${shard})
  endforeach()
endfunction()
