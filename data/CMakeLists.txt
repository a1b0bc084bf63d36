nas_folder(data USES nas_base ZLIB::ZLIB SOURCES cifar.c dataset.c idx.c load.c reader.c split.c)
