nas_folder(data USES nas_heads OpenMP::OpenMP_C Threads::Threads)
nas_link_optional(nas_data zlib libarchive libjpeg libpng graphicsmagick libtiff libwebpdemux libcbor
  libexpat libyaml libcsv libsndfile libsoxr)
