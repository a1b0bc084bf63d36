/* The loops of an int8 model in C, and the price of one pass through each, in instructions and in cycles. A price
 * leaves out the loops within. latency.c counts the passes. */
#pragma once

/* A row has the two prices for a Cortex-M4 with its FPU, a Cortex-M0+, a Cortex-M55 and an RV32IMC, with GCC 12 at -O2.
 * Where a core's kernels lack a loop, its price is about 0. `bench/chip.py prices` fits them to traces from QEMU, and
 * prints these rows. */
#define EACH_LOOP(ROW)                                                                \
    ROW(LOOP_COPIED_PLACE, 8.43, 11.99, 61.04, 95.59, 33.16, 51.43, 37.11, 61.91)     \
    ROW(LOOP_COPIED_ROW, 17.9, 19.05, 12.06, 11.68, 9.02, 7.39, 9.26, 8.3)            \
    ROW(LOOP_COPIED_WORD, 4.99, 7.77, 32.02, 44.09, 0.68, 0.94, 19.9, 32.09)          \
    ROW(LOOP_COPIED_BYTE, 5.87, 8.12, 0.37, 0.51, 0, 0.03, 0.1, 0.27)                 \
    ROW(LOOP_PADDED_PLACE, 21.27, 17.4, 46.56, 55.52, 23.81, 26.07, 26.95, 30.7)      \
    ROW(LOOP_PADDED_WORD, 3.93, 6.11, 4.97, 6.9, 0.54, 0.57, 2.96, 4.88)              \
    ROW(LOOP_WIDENED_COPY, 58.76, 117.05, 26.14, 36.6, 3.73, 22.62, 9.05, 14.66)      \
    ROW(LOOP_WIDENED_COPY_WORD, 9.15, 11.97, 0, 0, 0, 0, 0.13, 0.08)                  \
    ROW(LOOP_WIDENED_PLACE, 45.68, 77.81, 0, 0, 0, 0, 0, 0)                           \
    ROW(LOOP_WIDENED_ROW, 16.08, 15.28, 0, 0, 0, 0, 0, 0)                             \
    ROW(LOOP_WIDENED_WORD, 8.89, 11.92, 0, 0, 0, 0, 0, 0)                             \
    ROW(LOOP_WIDENED_TILE, 46.81, 66.2, 0, 0, 0, 0, 0, 0)                             \
    ROW(LOOP_WIDENED_ODD_ROW, 74.49, 101.56, 0, 0, 0, 0, 0, 0)                        \
    ROW(LOOP_WIDENED_TILE_ROW, 12.72, 30.98, 0, 0, 0, 0, 0, 0)                        \
    ROW(LOOP_WIDENED_TILE_WORD, 15.44, 26.22, 0, 0, 0, 0, 0, 0)                       \
    ROW(LOOP_SLIDE, 86.34, 116.23, 102.43, 157.19, 108.71, 137.25, 62.02, 114.26)     \
    ROW(LOOP_STRETCH, 10.78, 14.02, 19.34, 22.06, 14.67, 16.69, 13.66, 14.1)          \
    ROW(LOOP_TILE_PAIR, 38.49, 62.76, 35.68, 48.89, 26.81, 61.21, 27.42, 34.21)       \
    ROW(LOOP_TILE_WORD, 22.92, 32.51, 0.03, 0.17, 0, 0, 0, 0.14)                      \
    ROW(LOOP_TILE_ROUND, 3.32, 11.29, 0, 0, 0.17, 0.46, 0, 0)                         \
    ROW(LOOP_LONE_PAIR, 19.79, 25.58, 32.91, 49.88, 25.72, 60.56, 20.32, 40.93)       \
    ROW(LOOP_LONE_WORD, 11.47, 17.51, 0, 0, 0, 0, 0.18, 0)                            \
    ROW(LOOP_TILE_VECTOR, 0, 0, 0, 0, 15.84, 31.6, 0.41, 0)                           \
    ROW(LOOP_PIXEL_PAIR, 0, 0, 163.58, 240.17, 0, 0, 57.16, 84.52)                    \
    ROW(LOOP_PIXEL_WORD, 0, 0, 49.04, 62.02, 0, 0, 30.97, 45)                         \
    ROW(LOOP_TILE, 40.04, 73.34, 43.69, 60.91, 82.92, 146.47, 44.98, 47.99)           \
    ROW(LOOP_DOT, 31.16, 52.74, 53.84, 85.21, 40.48, 61.02, 53.25, 75.67)             \
    ROW(LOOP_DOT_FOUR_WORDS, 23.02, 30, 112.15, 139.18, 22.02, 26, 55.12, 77.21)      \
    ROW(LOOP_DOT_WORD, 9.99, 12.94, 28.97, 39, 8.99, 8.98, 19.06, 29.07)              \
    ROW(LOOP_NARROW_PLACE, 69.13, 131.01, 64.79, 103.28, 18.73, 67.08, 41.39, 66.5)   \
    ROW(LOOP_DOT_OUTPUT, 13.2, 19.52, 71.53, 97.69, 13.59, 20.87, 24.37, 32.3)        \
    ROW(LOOP_DEPTHWISE, 0, 0, 22.9, 40.92, 9.8, 11.57, 11.1, 57.5)                    \
    ROW(LOOP_ZEROS, 0, 0, 0, 0, 0.87, 0, 0, 0)                                        \
    ROW(LOOP_LIST, 108.96, 160.23, 144.95, 224.58, 94.61, 174.15, 120.65, 169.77)     \
    ROW(LOOP_LISTED_ROW, 27.08, 34.35, 28.47, 35.51, 28.34, 35.06, 10.1, 5.32)        \
    ROW(LOOP_LISTED_TAP, 8.73, 11.68, 8.31, 11.56, 9.79, 12.88, 7.07, 11.19)          \
    ROW(LOOP_ODD_DEPTHWISE_PIXEL, 25.34, 31.82, 39, 43.52, 6.41, 10.68, 18.54, 8.87)  \
    ROW(LOOP_DEPTHWISE_PIXEL, 4.3, 2.99, 32.85, 39.45, 4.54, 6.99, 13.03, 11.03)      \
    ROW(LOOP_STRETCH_FOUR, 68.33, 119.46, 5.11, 7.21, 0.83, 0, 1.91, 5.87)            \
    ROW(LOOP_WIDENED_TAP, 7.31, 11.77, 0.67, 0.75, 0, 0, 0.43, 0.49)                  \
    ROW(LOOP_SWEEP, 57.39, 127.66, 0, 0, 2.53, 4.96, 0, 0)                            \
    ROW(LOOP_SWEEP_PAIR, 10.73, 16.53, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_FOUR, 20.24, 40.83, 354.93, 498.59, 0, 0, 125.92, 178.91)                \
    ROW(LOOP_FOUR_TAP, 1.27, 1.76, 29.93, 39.88, 0, 0, 20.81, 31.84)                  \
    ROW(LOOP_FOUR_PAIR, 4.11, 11.46, 0, 0, 0, 0, 0, 0)                                \
    ROW(LOOP_FOUR_ROUND, 1.51, 4.65, 0.17, 0.57, 0, 1.31, 0, 1.39)                    \
    ROW(LOOP_STRETCH_EIGHT, 0, 0.02, 0, 0, 58.69, 112.15, 0, 2.01)                    \
    ROW(LOOP_EIGHT, 3.85, 7.41, 0, 0, 17.58, 32.81, 0, 1.19)                          \
    ROW(LOOP_EIGHT_TAP, 0, 0, 0, 0.04, 7.48, 13.22, 0.13, 0.15)                       \
    ROW(LOOP_BLOCK, 110.34, 161.64, 0, 0, 0, 0, 0, 0)                                 \
    ROW(LOOP_STRIP, 162, 318.59, 0, 0, 0, 0, 0, 0)                                    \
    ROW(LOOP_LONE_COLUMN, 90.25, 156.33, 0, 0, 0, 0, 0, 0)                            \
    ROW(LOOP_STRIPS, 192.42, 293.48, 0, 0, 0, 0, 0, 0)                                \
    ROW(LOOP_STRIP_ROW, 16.12, 4.12, 0, 0, 0, 0, 0, 0)                                \
    ROW(LOOP_PADDED_BLOCK, 8.26, 15.2, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_TURN, 60.84, 103.51, 116.83, 162.88, 109.2, 175.67, 106.65, 139.09)      \
    ROW(LOOP_MOVED_ODD_BYTE, 0.78, 0.8, 9.9, 13.39, 0.35, 0.41, 5.72, 7.6)            \
    ROW(LOOP_MOVED_BYTE, 0.18, 0.43, 7.76, 10.54, 0.19, 0.21, 4.53, 7)                \
    ROW(LOOP_POOL_ROW, 5.13, 5.14, 15.22, 17.16, 5.04, 4.98, 5.26, 4.94)              \
    ROW(LOOP_POOL_PIXEL, 21.03, 38.13, 36.26, 54.1, 20.64, 38.01, 17.04, 26.68)       \
    ROW(LOOP_PIECE, 73.09, 118.05, 62.32, 111.55, 47.26, 84.93, 55.09, 102.66)        \
    ROW(LOOP_CALL, 38.79, 69.71, 60.35, 94.09, 37.21, 70.26, 56.85, 85.69)            \
    ROW(LOOP_SCORE, 9.87, 15.36, 175.82, 225.56, 11.43, 14.54, 167.82, 202.61)        \
    ROW(LOOP_AFFINE_CHANNEL, 5.97, 6.39, 12.23, 16.76, 5.96, 5.49, 4.65, 5.46)        \
    ROW(LOOP_AFFINE_VALUE, 6.99, 10.99, 15, 18.05, 7.01, 11, 15.65, 19.07)            \
    ROW(LOOP_FUSED_LOOKUP_VALUE, 1.07, 0.84, 1.38, 0.8, 0.53, 1.43, 2.39, 0)          \
    ROW(LOOP_LOOKUP_VALUE, 3.99, 4.82, 0.86, 3.09, 4.64, 4.58, 0.78, 0)               \
    ROW(LOOP_ADD_VALUE, 8.12, 9.89, 24.66, 28.49, 3.02, 5.07, 18.74, 21.04)           \
    ROW(LOOP_MAX_GROUP, 17.92, 21.47, 48.68, 61.21, 18.27, 22.74, 23.84, 18.95)       \
    ROW(LOOP_MAX_TAP, 5.98, 8.95, 19.8, 28.01, 5.93, 8.9, 10.82, 23.22)               \
    ROW(LOOP_MEAN_GROUP, 44.18, 51.51, 302.14, 401.91, 44.77, 54.48, 75.95, 92.68)    \
    ROW(LOOP_MEAN_TAP, 11.04, 17.07, 15.02, 20.03, 11.01, 17.05, 10.11, 16.08)        \
    ROW(LOOP_PREDICT, 1.4, 8.55, 0, 0, 3.75, 22.67, 0, 0)                             \
    ROW(LOOP_BYTE_INPUT, 1.24, 2, 5.85, 8.74, 0.99, 0.99, 5.83, 8.77)                 \
    ROW(LOOP_FLOAT_INPUT, 36.84, 50.18, 553.77, 734.07, 38.01, 51.4, 500.73, 653.19)  \
    ROW(LOOP_DOUBLE_INPUT, 188.12, 250.22, 869.2, 1141.3, 31.01, 47.4, 654.1, 821.81) \
    ROW(LOOP_FRAME_SAMPLE, 16.53, 29.44, 159.55, 217.56, 16.15, 28.07, 45.81, 54.7)   \
    ROW(LOOP_BUTTERFLY, 5.82, 7.66, 48.23, 59.88, 6.01, 8.37, 36.28, 43.99)           \
    ROW(LOOP_LONE_PASS, 7.14, 7.81, 1.81, 0.9, 6.92, 6.82, 0.26, 0)                   \
    ROW(LOOP_BAND, 34.31, 47.15, 236.19, 277.98, 34.6, 47.85, 151.45, 185.1)          \
    ROW(LOOP_PROBABILITY, 42.04, 73.8, 2176.77, 2755.16, 40.78, 68.33, 1794.02, 2341.32)

#define LOOP_MEMBER(member, ...) member,
typedef enum { EACH_LOOP(LOOP_MEMBER) LOOP_KINDS } KernelLoop;

typedef struct {
    float of[LOOP_KINDS];
} Prices;
