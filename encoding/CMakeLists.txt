nas_folder(encoding USES nas_heads)
