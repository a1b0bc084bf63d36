# The commands link the calls statically, so that each loads only the libraries that it needs.
nas_folder(api USES nas_search nas_export nas_import nas_report EXCEPT alone.c)
target_include_directories(nas_api PUBLIC ${PROJECT_SOURCE_DIR}/include)

add_library(nas SHARED alone.c $<TARGET_OBJECTS:nas_api>)
target_include_directories(nas
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(nas PRIVATE nas_api nas_tflite nas_tflite_reader)
target_link_options(nas PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(nas PROPERTIES SOVERSION 1)
add_dependencies(nas nas-worker nas-keeper)
