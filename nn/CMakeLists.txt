# The GPU plug-in needs this part too.
nas_folder(nn_core USES nas_run nas_data SOURCES tasks.c)
add_library(nas_nn STATIC backends.c evaluation.c model.c pace.c predictor.c ranges.c recipe.c service.c trainer.c)
target_link_libraries(nas_nn PUBLIC nas_nn_core)

add_subdirectory(cpu)
if(NAS_HAS_CUDA)
  add_subdirectory(cudnn)
endif()
