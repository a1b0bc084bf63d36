target_sources(nas_nn PRIVATE bf16.c chain.c convolution.c cpu.c crew.c depthwise.c direct.c examples.c isa.c memory.c
  muon.c network.c onednn.c onednn_api.c patches.c plan.c program.c space_to_depth.c step.c
  update.c winograd.c winograd_line.c)
target_link_libraries(nas_nn PRIVATE dnnl OpenMP::OpenMP_C)

# The same kernels, once for each instruction set. isa.c picks one at run time.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT kernels/copy.c kernels/depthwise.c kernels/distort.c kernels/line.c
    kernels/pointwise.c kernels/pool.c kernels/product.c kernels/table.c kernels/update.c
    kernels/winograd.c)
  target_compile_definitions(kernels_${isa} PRIVATE ISA=${isa} ISA_NAME="${isa}")
  target_compile_options(kernels_${isa} PRIVATE -O3 -ffp-contract=fast -fno-math-errno ${ARGN})
  target_include_directories(kernels_${isa} PRIVATE $<TARGET_PROPERTY:nas_nn,INCLUDE_DIRECTORIES>)
  target_sources(nas_nn PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

add_kernels(plain)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512bf16 -mfma -mprefer-vector-width=512)
endif()
