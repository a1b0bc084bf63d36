nas_folder(oracle USES nas_run nas_data OpenMP::OpenMP_C
  SOURCES answer.c cache.c dispatch.c farm.c health.c ledger.c message.c oracle.c placement.c pool.c process.c queue.c
          rank.c requests.c screen.c serve_files.c serve_stream.c site.c submit.c worker.c)

add_library(nas_world STATIC world.c)
target_link_libraries(nas_world PUBLIC nas_oracle)
if(NAS_MPI)
  target_sources(nas_world PRIVATE world_mpi.c)
  target_compile_definitions(nas_world PRIVATE NAS_HAS_MPI)
  target_link_libraries(nas_world PRIVATE MPI::MPI_C)
endif()

nas_helper(nas-keeper keeper.c)
target_link_libraries(nas-keeper PRIVATE nas_oracle)
