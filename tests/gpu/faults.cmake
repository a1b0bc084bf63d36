# The faults that test_ops.py expects to be caught: plant(NAME SOURCE RIGHT WRONG), where those two are expressions.

# In the host's code.
plant(swapped cudnn_legacy.c "CUDNN_TENSOR_NHWC" "CUDNN_TENSOR_NCHW")
plant(unwaited device.c "queued && CUDA(cudaStreamSynchronize(gpu->stream))" "queued")
# The host picks the step, which is right for single launches, and which a graph freezes.
plant(frozen step.cu "a.steps[index]" "a.steps[0]")
plant(frozen step.c "training ? network->steps : NULL" "training ? network->steps + host_step : NULL")
rewrite(step.c "static GatherArguments gather_arguments" "static size_t host_step; static GatherArguments gather_arguments")
rewrite(step.c "for (size_t step = 0; ok && step < count; step++)" "for (host_step = 0; ok && host_step < count; host_step++)")
rewrite(step.c "bool gpu_warm_up(GpuNetwork *network, Error *error) {" "bool gpu_warm_up(GpuNetwork *network, Error *error) { host_step = 0;")

# In the update.
plant(muon_coefficient update.c "(float)NEWTON_SCHULZ_C" "1.9f")
plant(muon_momentum update.cu "m * (float)MUON_MOMENTUM + fresh" "fresh")
plant(muon_start update.cu "m.gain * inverse" "inverse")
plant(muon_products update.cu "index[i] == on_diagonal" "index[i] == 0")
plant(decay update.cu "i < a.adamw_end" "false")
plant(weight_sums update.cu "a.stride" "0")

# In the chains and their sums.
plant(hard_swish chain.cuh "(1.0f / 6)" "(1.0f / 5)")
plant(hard_swish_backward chain.cuh "x[i] < 3" "true")
plant(norm_backward chain.cuh "share * scale_gradient * inverse" "0.0f")
plant(lanes sums.cuh "half >= width" "half > width")
plant(groups sums.cuh "(start + first)" "first")
plant(pointwise pointwise.cu "row + i * stride < to.rows" "row + i * stride < to.rows - stride")

# In the products and the pools.
plant(tile tile.cuh "depth + DEPTH < end" "false")
rewrite(tile.cuh "tile.at + DEPTH);\n        __syncthreads();" "tile.at + DEPTH);\n        if (!PLANTED(\"barrier\")) __syncthreads();")
plant(matrix matrix.cu "a.kept" "nullptr")
plant(matrix_backward matrix.cu "at.image * length" "0")
plant(depthwise depthwise.cu "at.x * SW - a.window.pad_left" "at.x * SW")
plant(depthwise_backward depthwise.cu "dy[j] * weights[ky * KW + kx]" "dy[j] * weights[ky * KW + KW - 1 - kx]")
plant(depthwise_weights depthwise.cu "dy[j] * x[i]" "dy[j] * x[0]")
plant(depthwise_stride depthwise.cu "a.window.pad_left % SW" "0")
plant(pool pool.cu "value > largest" "value < largest")
plant(pool_backward pool.cu "a.argmax[output] == index_of(at, a.in)" "true")
