nas_folder(cli USES nas_run SOURCES console.c layer_table.c manual.c options.c program.c)

add_custom_target(commands)

function(nas_command name)
  cmake_parse_arguments(COMMAND "" "" "USES;SOURCES" ${ARGN})
  add_executable(${name} ${COMMAND_SOURCES})
  target_link_libraries(${name} PRIVATE nas_cli ${COMMAND_USES})
  add_dependencies(${name} nas-worker nas-keeper)
  add_dependencies(commands ${name})
endfunction()

nas_helper(nas-worker nas_worker.c)
target_link_libraries(nas-worker PRIVATE nas_cli nas_nn)

nas_command(nas-decode USES nas_search SOURCES nas_decode.c)
nas_command(nas-train USES nas_nn nas_oracle SOURCES nas_train.c)
nas_command(nas-run USES nas_search nas_mpi nas_nn SOURCES nas_run.c dry_run.c master.c)
