nas_view(api view)
add_library(nas SHARED handles.c oracle.c space.c tlbo.c)
target_include_directories(nas PRIVATE ${view}
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(nas PRIVATE nas_oracle nas_tlbo)
target_link_options(nas PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(nas PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
add_dependencies(nas nas-worker nas-keeper)
