file(GLOB preset_files CONFIGURE_DEPENDS presets/*.json)
nas_embed(first_presets ${preset_files})
nas_folder(migration USES nas_base SOURCES migration.c ${CMAKE_CURRENT_BINARY_DIR}/first_presets.c)
nas_folder(migration_splits USES nas_data SOURCES splits.c)
