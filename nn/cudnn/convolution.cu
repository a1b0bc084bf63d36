/* The plain convolution: for depthwise windows that depthwise.cu lacks, and for any shape that cuDNN has no
 * deterministic algorithm for. */
#include "nn/cudnn/launch.cuh"

/* The weights as images: one for each output channel, of kernel_h x kernel_w x depth. */
static __host__ __device__ Shape filter_shape(const ConvolutionArguments &a) {
    return Shape{a.window.kernel_h, a.window.kernel_w, a.depthwise ? 1 : a.in.channels, false};
}

static __global__ void forward(ConvolutionArguments a, int count) {
    if (item() >= count)
        return;
    Place at = place_of(item(), a.out);
    Shape filter = filter_shape(a);
    int top = at.y * a.window.stride_h - a.window.pad_top, left = at.x * a.window.stride_w - a.window.pad_left;
    float sum = 0;
    for (int ky = top < 0 ? -top : 0; ky < filter.height && top + ky < a.in.height; ky++)
        for (int kx = left < 0 ? -left : 0; kx < filter.width && left + kx < a.in.width; kx++) {
            const float *x = a.a + index_of(Place{at.image, top + ky, left + kx, a.depthwise ? at.channel : 0}, a.in);
            const float *weights = a.b + index_of(Place{at.channel, ky, kx, 0}, filter);
            for (int i = 0; i < filter.channels; i++)
                sum += x[i] * weights[i];
        }
    a.c[item()] = sum;
}

static __global__ void data_gradient(ConvolutionArguments a, int count) {
    if (item() >= count)
        return;
    Place at = place_of(item(), a.in);
    Shape filter = filter_shape(a);
    Window w = a.window;
    int padded_y = at.y + w.pad_top, padded_x = at.x + w.pad_left;
    Cover rows = cover_of(padded_y, w.kernel_h, w.stride_h, a.out.height),
          columns = cover_of(padded_x, w.kernel_w, w.stride_w, a.out.width);
    int first = a.depthwise ? at.channel : 0, end = a.depthwise ? first + 1 : a.out.channels;
    float sum = 0;
    for (int y = rows.first; y <= rows.last; y++)
        for (int x = columns.first; x <= columns.last; x++)
            for (int channel = first; channel < end; channel++)
                sum += a.a[index_of(Place{at.image, y, x, channel}, a.out)] *
                       a.b[index_of(Place{channel, padded_y - y * w.stride_h, padded_x - x * w.stride_w,
                                          a.depthwise ? 0 : at.channel},
                                    filter)];
    a.c[item()] = sum;
}

/* Neighbouring threads take neighbouring output channels, so that they read dy together. The parts take turns at the
 * output's rows. */
static __global__ void weight_gradient_by_part(ConvolutionArguments a, int count) {
    if (item() >= count)
        return;
    Shape filter = filter_shape(a);
    int channel = item() % a.out.channels;
    Place tap = place_of(item() / a.out.channels, filter); /* its `image` is the part */
    Window w = a.window;
    float sum = 0;
    for (int row = tap.image; row < a.batch * a.out.height; row += a.parts) {
        Place at = pixel_place(row, a.out.height, 1, channel);
        Place in = {at.image, at.y * w.stride_h - w.pad_top + tap.y, tap.x - w.pad_left,
                    a.depthwise ? channel : tap.channel};
        for (; in.y >= 0 && in.y < a.in.height && at.x < a.out.width && in.x < a.in.width; at.x++, in.x += w.stride_w)
            sum += in.x < 0 ? 0 : a.b[index_of(at, a.out)] * a.a[index_of(in, a.in)];
    }
    a.partials[index_of(Place{tap.image * a.out.channels + channel, tap.y, tap.x, tap.channel}, filter)] = sum;
}

static __global__ void finish_weight_gradient(ConvolutionArguments a, int count) {
    if (item() >= count)
        return;
    float sum = 0;
    for (int part = 0; part < a.parts; part++)
        sum += a.partials[part * count + item()];
    a.c[item()] = sum;
}

static __global__ void pad_or_crop(PadArguments a, int count) {
    if (item() >= count)
        return;
    Place at = place_of(item(), a.to_shape);
    a.to[item()] = at.y < a.from_shape.height && at.x < a.from_shape.width ? a.from[index_of(at, a.from_shape)] : 0;
}

cudaError_t launch_convolution_forward(ConvolutionArguments a, cudaStream_t stream) {
    return launch(forward, a, items_in(a.out, a.batch), stream);
}

cudaError_t launch_convolution_data(ConvolutionArguments a, cudaStream_t stream) {
    return launch(data_gradient, a, items_in(a.in, a.batch), stream);
}

cudaError_t launch_convolution_weights(ConvolutionArguments a, cudaStream_t stream) {
    int weights = items_in(filter_shape(a), a.out.channels);
    cudaError_t status = launch(weight_gradient_by_part, a, a.parts * weights, stream);
    return status ? status : launch(finish_weight_gradient, a, weights, stream);
}

cudaError_t launch_pad_or_crop(PadArguments a, cudaStream_t stream) {
    return launch(pad_or_crop, a, items_in(a.to_shape, a.batch), stream);
}
