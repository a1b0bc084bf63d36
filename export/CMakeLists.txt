file(GLOB runtime_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/model/int8/runtime/*.h)
nas_embed(runtime ${runtime_files} ${PROJECT_SOURCE_DIR}/heads/detector.h ${PROJECT_SOURCE_DIR}/heads/distances.h
  ${PROJECT_SOURCE_DIR}/heads/centres.h
  ${PROJECT_SOURCE_DIR}/data/sound/log_mel.h
  ${PROJECT_SOURCE_DIR}/data/sound/loudest.h ${PROJECT_SOURCE_DIR}/data/views/centre.h
  ${PROJECT_SOURCE_DIR}/data/views/ramps.h ${PROJECT_SOURCE_DIR}/data/views/spectrum.h)
file(GLOB template_files CONFIGURE_DEPENDS templates/*.in)
nas_embed(templates ${template_files})
file(GLOB optional_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} onnx*.c tflite/*.c)
nas_folder(export USES nas_nn EXCEPT ${optional_sources})
target_sources(nas_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/runtime.c ${CMAKE_CURRENT_BINARY_DIR}/templates.c)

if(PROTO_COMPILER AND ONNX_PROTO AND TARGET protobuf_c)
  cmake_path(GET ONNX_PROTO PARENT_PATH proto_folder)
  add_custom_command(OUTPUT onnx.pb-c.c onnx.pb-c.h DEPENDS ${ONNX_PROTO}
    COMMAND ${PROTO_COMPILER} --proto_path=${proto_folder} --c_out=${CMAKE_CURRENT_BINARY_DIR} ${ONNX_PROTO})
  target_sources(nas_export PRIVATE onnx.c onnx_centres.c onnx_front_end.c onnx_graph.c onnx_transform.c
    ${CMAKE_CURRENT_BINARY_DIR}/onnx.pb-c.c)
  target_include_directories(nas_export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(nas_export PRIVATE protobuf_c)
else()
  message(STATUS "Without protobuf-c and onnx.proto: the export to ONNX will be refused")
  target_sources(nas_export PRIVATE onnx_absent.c)
endif()

# Apart, so that nothing else needs the C++ library.
if(NAS_HAS_FLATBUFFERS)
  add_custom_command(OUTPUT schema_generated.h DEPENDS tflite/schema.fbs
    COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs)
  add_library(nas_tflite STATIC tflite/tflite.cpp tflite/ways_out.cpp ${CMAKE_CURRENT_BINARY_DIR}/schema_generated.h)
  target_compile_features(nas_tflite PRIVATE cxx_std_11)
  target_include_directories(nas_tflite SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
else()
  message(STATUS "Without FlatBuffers, flatc and a C++ compiler: the export to TFLite will be refused")
  add_library(nas_tflite STATIC tflite/absent.c)
endif()
target_link_libraries(nas_tflite PUBLIC nas_export)
