nas_embed(page ${CMAKE_CURRENT_SOURCE_DIR}/page/style.css ${CMAKE_CURRENT_SOURCE_DIR}/page/sort.js)
nas_folder(report USES nas_run
  SOURCES front.c html.c plot.c record.c search_figures.c tables.c text.c winner_figures.c ${CMAKE_CURRENT_BINARY_DIR}/page.c)
