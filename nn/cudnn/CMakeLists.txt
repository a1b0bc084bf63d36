add_library(nas-cudnn MODULE arena.c convolution.c cudnn_legacy.c device.c fused.c network.c step.c update.c
  convolution.cu depthwise.cu matrix.cu pointwise.cu pool.cu step.cu update.cu)
target_link_libraries(nas-cudnn PRIVATE nas_nn_core cudnn cublas cudart)
target_link_options(nas-cudnn PRIVATE LINKER:--no-undefined)
set_target_properties(nas-cudnn PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
# Only the host's compiler checks that a switch is complete. It sees those inside kernels in tests/gpu.
target_compile_options(nas-cudnn PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Werror=switch>)
# A kernel that keeps values in local memory is far slower than it looks.
target_compile_options(nas-cudnn PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills>)
if(NAS_WARNINGS_AS_ERRORS)
  target_compile_options(nas-cudnn PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
install(TARGETS nas-cudnn DESTINATION libexec)
