nas_folder(oracle USES nas_run nas_migration_data nas_data nas_nn_core OpenMP::OpenMP_C EXCEPT rank/world.c rank/world_mpi.c worker/keeper.c)

add_library(nas_world STATIC rank/world.c)
target_link_libraries(nas_world PUBLIC nas_oracle)
target_compile_definitions(nas_world PRIVATE NAS_SRUN_MPI="${srun_mpi}")
if(NAS_MPI)
  target_sources(nas_world PRIVATE rank/world_mpi.c)
  target_compile_definitions(nas_world PRIVATE NAS_HAS_MPI)
  target_link_libraries(nas_world PRIVATE MPI::MPI_C)
endif()

nas_helper(nas-keeper worker/keeper.c)
target_link_libraries(nas-keeper PRIVATE nas_oracle)

nas_embed(timed_network ${PROJECT_SOURCE_DIR}/networks/small.json)
target_sources(nas_oracle PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/timed_network.c)
