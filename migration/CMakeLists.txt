file(GLOB preset_files CONFIGURE_DEPENDS presets/*.json)
nas_embed(first_presets ${preset_files})
nas_folder(migration USES nas_base SOURCES migration.c ${CMAKE_CURRENT_BINARY_DIR}/first_presets.c)
nas_folder(migration_data USES nas_data nas_run SOURCES readers.c splits.c)
