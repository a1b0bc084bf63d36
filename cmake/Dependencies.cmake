# nas_import(TARGET HEADER LIBRARY [REQUIRED]) finds a library by its files, which needs no pkg-config.
# It also suits oneDNN, whose own package file asks for C++ and, on Debian, for OpenCL's headers.
function(nas_import target header library)
  string(TOUPPER ${target} name)
  find_path(${name}_INCLUDE_DIR ${header} ${ARGN})
  find_library(${name}_LIBRARY NAMES ${library} NAMES_PER_DIR ${ARGN})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
if(NAS_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()
nas_import(jansson jansson.h jansson REQUIRED)
nas_import(dnnl dnnl.h dnnl REQUIRED)
nas_import(cmocka cmocka.h cmocka)

# nas_optional(TARGET HEADER LIBRARY WHAT) imports a library without which WHAT is refused.
function(nas_optional target header library what)
  nas_import(${target} ${header} ${library})
  if(NOT TARGET ${target})
    message(STATUS "Without ${target}: ${what} will be refused")
  endif()
endfunction()

# nas_link_optional(LIBRARY TARGET...) links each target that was found, and defines NAS_HAS_<TARGET>.
function(nas_link_optional library)
  foreach(target ${ARGN})
    if(TARGET ${target})
      string(TOUPPER ${target} name)
      target_link_libraries(${library} PRIVATE ${target})
      target_compile_definitions(${library} PRIVATE NAS_HAS_${name})
    endif()
  endforeach()
endfunction()

nas_optional(lapacke lapacke.h lapacke "the guided optimizer")
nas_optional(zlib zlib.h z "gzipped files")
nas_optional(libarchive archive.h archive "archives and .npz files")
nas_optional(libjpeg jpeglib.h jpeg "JPEG pictures")
nas_optional(libpng png.h png "PNG pictures")
nas_optional(libcsv csv.h csv "tables")
