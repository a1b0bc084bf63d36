nas_folder(data USES nas_base SOURCES cifar.c dataset.c idx.c load.c reader.c split.c traits.c)
nas_link_optional(nas_data zlib)
