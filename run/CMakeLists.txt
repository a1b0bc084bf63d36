file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
nas_embed(presets ${preset_files})
file(GLOB design_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/designs/*.json)
nas_embed(design_files ${design_files})
file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/format-1/*.json)
nas_embed(format_1_presets ${preset_files})

nas_folder(run USES nas_encoding Threads::Threads)
target_sources(nas_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets.c ${CMAKE_CURRENT_BINARY_DIR}/design_files.c ${CMAKE_CURRENT_BINARY_DIR}/format_1_presets.c)
