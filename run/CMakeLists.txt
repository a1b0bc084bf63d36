file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
nas_embed(presets ${preset_files})
file(GLOB design_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/designs/*.json)
nas_embed(design_files ${design_files})

nas_folder(run USES nas_encoding nas_migration Threads::Threads)
target_sources(nas_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets.c ${CMAKE_CURRENT_BINARY_DIR}/design_files.c)
