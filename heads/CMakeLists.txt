nas_folder(heads USES nas_base)
