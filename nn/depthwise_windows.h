/* The depthwise windows that have a GPU kernel of their own: those of run/auto_space.c, for pictures and for sequences.
 * A row is the kernel's height and width, and then the strides. */
#pragma once

#define EACH_DEPTHWISE_WINDOW(ROW) \
    ROW(3, 3, 1, 1)                \
    ROW(3, 3, 2, 2)                \
    ROW(5, 5, 1, 1)                \
    ROW(5, 5, 2, 2)                \
    ROW(1, 3, 1, 1)                \
    ROW(1, 3, 1, 2)                \
    ROW(1, 5, 1, 1)                \
    ROW(1, 5, 1, 2)                \
    ROW(1, 9, 1, 1)                \
    ROW(1, 9, 1, 2)

#define WINDOW_IS(window, height, width, down, across)                                               \
    ((window).kernel_h == (height) && (window).kernel_w == (width) && (window).stride_h == (down) && \
     (window).stride_w == (across))
