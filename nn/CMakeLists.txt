nas_folder(nn USES nas_run nas_data SOURCES backends.c evaluation.c model.c pace.c recipe.c service.c trainer.c)
add_subdirectory(cpu)
