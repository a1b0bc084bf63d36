file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
nas_embed(presets ${preset_files})

nas_folder(run USES nas_encoding Threads::Threads
  SOURCES auto_space.c automatic.c config.c journal.c lease.c result.c rule.c settings.c status.c training.c ${CMAKE_CURRENT_BINARY_DIR}/presets.c)
