nas_folder(oracle USES nas_run nas_data OpenMP::OpenMP_C
  SOURCES answer.c cache.c dispatch.c farm.c health.c ledger.c message.c oracle.c placement.c pool.c process.c queue.c
          rank.c screen.c site.c submit.c worker.c)

add_library(nas_mpi STATIC world_mpi.c)
target_link_libraries(nas_mpi PUBLIC nas_oracle PRIVATE MPI::MPI_C)

nas_helper(nas-keeper keeper.c)
target_link_libraries(nas-keeper PRIVATE nas_oracle)
