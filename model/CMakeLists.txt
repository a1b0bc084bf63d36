nas_folder(model USES nas_encoding nas_data OpenMP::OpenMP_C)
