nas_folder(cli USES nas_api SOURCES console.c manual.c options.c program.c)

add_custom_target(commands)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)

function(nas_command name)
  cmake_parse_arguments(COMMAND "" "" "USES;SOURCES" ${ARGN})
  add_executable(${name} ${COMMAND_SOURCES})
  target_link_libraries(${name} PRIVATE nas_cli ${COMMAND_USES})
  add_dependencies(${name} nas-worker nas-keeper)
  add_dependencies(commands ${name})
  install(TARGETS ${name})

  set(man_page ${PROJECT_BINARY_DIR}/share/${name}.1)
  set(completion ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND ${name} --print-man-page > ${man_page}
    COMMAND ${name} --print-completion > ${completion})
  install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endfunction()

nas_helper(nas-worker nas_worker.c)
target_link_libraries(nas-worker PRIVATE nas_cli)
foreach(plugin nas-cudnn nas-baselines)
  if(TARGET ${plugin})
    add_dependencies(nas-worker ${plugin})
  endif()
endforeach()

nas_command(nas-decode SOURCES nas_decode.c)
nas_command(nas-train USES nas_world SOURCES nas_train.c resumable.c team.c)
nas_command(nas-run USES nas_api nas_world SOURCES nas_run.c)
nas_command(nas-predict SOURCES nas_predict.c)
nas_command(nas-eval SOURCES nas_eval.c)
nas_command(nas-export USES nas_api nas_tflite SOURCES nas_export.c)
nas_command(nas-import USES nas_api nas_tflite_reader SOURCES nas_import.c)
nas_command(nas-report SOURCES nas_report.c)
nas_command(nas-oracle USES nas_api nas_world SOURCES nas_oracle.c)

# Only the C compiler is sure to know the flags that OpenMP and the sanitizers link with.
set_target_properties(nas nas-export nas-import PROPERTIES LINKER_LANGUAGE C)
# A oneDNN from conda-forge needs the C++ library that lies beside it, which is newer than the compiler's.
get_filename_component(dnnl_folder ${DNNL_LIBRARY} DIRECTORY)
target_link_directories(nas PRIVATE ${dnnl_folder})
target_link_directories(nas-export PRIVATE ${dnnl_folder})
target_link_directories(nas-import PRIVATE ${dnnl_folder})
