file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
nas_embed(presets ${preset_files})
file(GLOB design_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/designs/*.json)
nas_embed(design_files ${design_files})
file(GLOB portfolio_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/portfolios/*.json)
nas_embed(portfolio_files ${portfolio_files})

nas_folder(run USES nas_encoding nas_migration Threads::Threads)
target_sources(nas_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets.c ${CMAKE_CURRENT_BINARY_DIR}/design_files.c
  ${CMAKE_CURRENT_BINARY_DIR}/portfolio_files.c)
