nas_folder(tests USES nas_nn PkgConfig::CMOCKA SOURCES support/check.c nn/cases.c nn/reference.c nn/reference_ops.c)
target_compile_definitions(nas_tests PUBLIC SOURCE_ROOT="${PROJECT_SOURCE_DIR}")

# Beside bin/, so that a test finds libexec/ as the commands do.
function(test_program source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE nas_tests ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

function(unit_test source)
  test_program(${source} ${ARGN})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "test_(.*)\\.c" "\\1" label ${source})
  add_test(NAME ${label} COMMAND ${name})
endfunction()

unit_test(nn/test_reference.c)

test_program(nn/test_ops.c)
foreach(isa plain avx2 avx512)
  add_test(NAME nn/ops/${isa} COMMAND test_ops cpu)
  set_tests_properties(nn/ops/${isa} PROPERTIES ENVIRONMENT NAS_ISA=${isa} SKIP_RETURN_CODE 77)
endforeach()
