nas_folder(data USES nas_base OpenMP::OpenMP_C
  SOURCES album.c archive.c arrays.c cell.c cifar.c columns.c dataset.c duplicates.c gallery.c gzip.c idx.c inputs.c
          jpeg.c layout.c load.c npy.c picture.c pictures.c png.c reader.c resize.c sheet.c source.c split.c summary.c
          table.c traits.c)
nas_link_optional(nas_data zlib libarchive libjpeg libpng libcsv)
