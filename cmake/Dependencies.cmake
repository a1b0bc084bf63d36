# nas_import(TARGET HEADER LIBRARY [HINT...]) finds a library by its files, which needs no pkg-config.
# It also suits oneDNN, whose own package file asks for C++ and, on Debian, for OpenCL's headers.
function(nas_import target header library)
  string(TOUPPER ${target} name)
  find_path(${name}_INCLUDE_DIR ${header} ${ARGN})
  find_library(${name}_LIBRARY NAMES ${library} NAMES_PER_DIR ${ARGN})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY AND NOT TARGET ${target})
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

function(nas_require target package)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "The library ${target} is missing. On Debian or Ubuntu install the package ${package}, or run "
      "`scripts/packages build` for all that are needed. docs/install.md tells how to do without root.")
  endif()
endfunction()

# Stops at a library that is too old, and forgets where it was found, so that the next try looks again.
function(nas_require_version target header oldest)
  string(TOUPPER ${target} name)
  file(STRINGS ${${name}_INCLUDE_DIR}/${header} lines REGEX "^#define ${name}_(VERSION_)?M(AJ|IN)OR(_VERSION)? ")
  string(REGEX MATCHALL "[0-9]+" version "${lines}")
  list(JOIN version . version)
  if(version VERSION_LESS oldest)
    set(folder ${${name}_INCLUDE_DIR})
    unset(${name}_INCLUDE_DIR CACHE)
    unset(${name}_LIBRARY CACHE)
    message(FATAL_ERROR "${target} ${oldest} or later is needed, and ${folder} has ${version}. "
      "docs/install.md tells how to take a newer one from conda-forge.")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
# Linked by its flag and not by its path, or CMake warns at every target that a conda prefix has a libgomp too.
set_target_properties(OpenMP::OpenMP_C PROPERTIES INTERFACE_LINK_LIBRARIES "${OpenMP_C_FLAGS}")
nas_import(jansson jansson.h jansson)
nas_require(jansson libjansson-dev)
nas_require_version(jansson jansson.h 2.14)
nas_import(dnnl dnnl.h dnnl)
nas_require(dnnl libdnnl-dev)
nas_require_version(dnnl oneapi/dnnl/dnnl_version.h 2.6)
nas_import(cmocka cmocka.h cmocka)

# nas_optional(TARGET HEADER LIBRARY WHAT) imports a library without which WHAT is refused.
function(nas_optional target header library what)
  nas_import(${target} ${header} "${library}")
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
nas_optional(cblas cblas.h "cblas;openblas;blas" "the baselines")
nas_optional(liblinear linear.h linear "the baseline linear_svm")
nas_optional(xgboost xgboost/c_api.h xgboost "the baselines forest and boosted_trees")
nas_optional(zlib zlib.h z "gzipped files")
nas_optional(libarchive archive.h archive "archives and .npz files")
nas_optional(libjpeg jpeglib.h jpeg "JPEG pictures")
nas_optional(libpng png.h png "PNG pictures")
find_path(GRAPHICSMAGICK_INCLUDE_DIR magick/api.h PATH_SUFFIXES GraphicsMagick)
nas_optional(graphicsmagick magick/api.h GraphicsMagick "pictures other than JPEG and PNG")
nas_optional(libcsv csv.h csv "tables")
nas_optional(libsndfile sndfile.h sndfile "sound files")
nas_optional(libsoxr soxr.h soxr "sound files of several sample rates")

# For the export to ONNX. PROTO_COMPILER turns ONNX_PROTO into C: protoc with protobuf-c's plug-in, or else the
# stand-alone protoc-c of older releases. conda-forge has the schema only in its Python package.
nas_import(protobuf_c protobuf-c/protobuf-c.h protobuf-c)
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib/python3*/site-packages OUTPUT_VARIABLE patterns)
file(GLOB python_folders ${patterns})
find_file(ONNX_PROTO onnx.proto HINTS ${python_folders} PATH_SUFFIXES onnx)
find_program(PROTOC_C NAMES protoc-c protoc-gen-c NAMES_PER_DIR)
find_program(PROTOC protoc)
if(PROTOC_C MATCHES "protoc-c$")
  set(PROTO_COMPILER ${PROTOC_C})
elseif(PROTOC_C AND PROTOC)
  set(PROTO_COMPILER ${PROTOC} --plugin=${PROTOC_C})
endif()

# For the export to TFLite. FlatBuffers is all headers, in C++, and flatc turns our schema into one more.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
find_program(FLATC flatc)
include(CheckLanguage)
check_language(CXX)
if(FLATBUFFERS_INCLUDE_DIR AND FLATC AND CMAKE_CXX_COMPILER)
  enable_language(CXX)
  set(NAS_HAS_FLATBUFFERS ON)
endif()
