nas_folder(tlbo USES nas_base SOURCES problem.c random_search.c stages.c tlbo.c)
