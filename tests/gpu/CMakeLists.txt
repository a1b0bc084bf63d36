# The real plug-in's sources, built for the host against the stand-in. Each variant gets a tree with bin/ and libexec/,
# so that unchanged programs find it where they look for the real one.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(plugin_folder ${PROJECT_SOURCE_DIR}/nn/cudnn)
file(GLOB plugin_sources RELATIVE ${plugin_folder} CONFIGURE_DEPENDS ${plugin_folder}/*.c ${plugin_folder}/*.cu
  ${plugin_folder}/*.cuh)

add_library(standin_headers INTERFACE)
target_include_directories(standin_headers INTERFACE include ${PROJECT_BINARY_DIR}/views/tests)
target_include_directories(standin_headers SYSTEM INTERFACE ${CUDART_INCLUDE_DIR} ${CUBLAS_INCLUDE_DIR})
target_link_libraries(standin_headers INTERFACE nas_nn_core cudnn)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-unknown-pragmas;${sanitizers}>")

add_library(standin OBJECT libraries.cpp runtime.cpp threads.cpp)
target_link_libraries(standin PUBLIC standin_headers)

# Builds the plug-in from a copy of its sources. Variable `text_SOURCE` has the text of each.
function(variant name)
  set(tree ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_library(plugin_${name} MODULE)
  foreach(source ${plugin_sources})
    string(REGEX REPLACE "\\.cu$" ".cpp" copy ${tree}/nn/cudnn/${source})
    set(text "${text_${source}}")
    file(CONFIGURE OUTPUT ${copy} CONTENT "@text@" @ONLY)
    target_sources(plugin_${name} PRIVATE ${copy})
  endforeach()
  target_include_directories(plugin_${name} BEFORE PRIVATE ${tree})
  target_link_libraries(plugin_${name} PRIVATE standin)
  target_link_options(plugin_${name} PRIVATE LINKER:-Bsymbolic)
  set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME nas-cudnn LIBRARY_OUTPUT_DIRECTORY ${tree}/libexec)
endfunction()

function(rewrite source old new)
  string(FIND "${text_${source}}" "${old}" found)
  if(found LESS 0)
    message(FATAL_ERROR "nn/cudnn/${source} no longer has \"${old}\", which tests/gpu/faults.cmake replaces")
  endif()
  string(REPLACE "${old}" "${new}" text "${text_${source}}")
  set(text_${source} "${text}" PARENT_SCOPE)
endfunction()

function(plant name source right wrong)
  rewrite(${source} "${right}" "(PLANTED(\"${name}\") ? (${wrong}) : (${right}))")
  set(text_${source} "${text_${source}}" PARENT_SCOPE)
endfunction()

foreach(source ${plugin_sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin_folder}/${source})
  file(READ ${plugin_folder}/${source} text_${source})
endforeach()
variant(right)
include(faults.cmake)
variant(planted)
# One runs little, and with the sanitizers the other's unrolled kernels would take a minute to optimize.
target_compile_options(plugin_right PRIVATE $<$<BOOL:${NAS_SANITIZE}>:-O1>)
target_compile_options(plugin_planted PRIVATE -O1 -include ${CMAKE_CURRENT_SOURCE_DIR}/planted.h)

file(GLOB tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py)
foreach(file ${tests})
  python_test(gpu/${file} "${NAS_PYTEST}" pytest)
endforeach()
