# The GPU plug-in needs this part too, and the oracle counts a GPU's launches with it.
set(core launches.c layout.c tasks.c update.c)
nas_folder(nn_core USES nas_run nas_data SOURCES ${core})

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources ${core})
add_library(nas_nn STATIC ${sources})
target_link_libraries(nas_nn PUBLIC nas_nn_core nas_model)

add_subdirectory(cpu)
if(NAS_HAS_CUDA)
  add_subdirectory(cudnn)
endif()
