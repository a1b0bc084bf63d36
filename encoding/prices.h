/* The loops of an int8 model in C, and the price of one pass through each, in instructions and in cycles. A price
 * leaves out the loops within. latency.c counts the passes. */
#pragma once

/* A row has the two prices for a Cortex-M4 with its FPU, a Cortex-M0+, a Cortex-M55 and an RV32IMC, with GCC 12 at -O2.
 * Where a core's kernels lack a loop, its price is about 0. `bench/chip.py prices` fits them to traces from QEMU, and
 * prints these rows. */
#define EACH_LOOP(ROW)                                                                  \
    ROW(LOOP_COPIED_PLACE, 8.5, 12.26, 64.44, 100.21, 33.13, 51, 37.03, 61.2)           \
    ROW(LOOP_COPIED_ROW, 18.21, 19.73, 11.32, 10.84, 9.03, 7.47, 8.97, 7.96)            \
    ROW(LOOP_COPIED_WORD, 5.08, 7.89, 31.96, 44, 0.69, 0.94, 19.93, 32.09)              \
    ROW(LOOP_COPIED_BYTE, 5.73, 7.8, 0.4, 0.53, 0, 0.03, 0.11, 0.27)                    \
    ROW(LOOP_PADDED_PLACE, 20.59, 15.93, 46.61, 55.56, 23.69, 26.12, 27.19, 31.09)      \
    ROW(LOOP_PADDED_WORD, 3.89, 6.06, 5.02, 6.97, 0.54, 0.57, 2.97, 4.89)               \
    ROW(LOOP_WIDENED_COPY, 58.75, 117.32, 26.87, 37.13, 3.63, 22.63, 9.06, 14.66)       \
    ROW(LOOP_WIDENED_COPY_WORD, 9.16, 11.95, 0, 0, 0, 0, 0.11, 0.05)                    \
    ROW(LOOP_WIDENED_PLACE, 45.36, 77.39, 0, 0, 0, 0, 0, 0)                             \
    ROW(LOOP_WIDENED_ROW, 16.3, 15.6, 0, 0, 0, 0, 0, 0)                                 \
    ROW(LOOP_WIDENED_WORD, 8.94, 11.99, 0, 0, 0, 0, 0, 0)                               \
    ROW(LOOP_WIDENED_TILE, 46.42, 66.28, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_WIDENED_ODD_ROW, 74.87, 102.29, 0, 0, 0, 0, 0, 0)                          \
    ROW(LOOP_WIDENED_TILE_ROW, 11.1, 27.94, 0, 0, 0, 0, 0, 0)                           \
    ROW(LOOP_WIDENED_TILE_WORD, 15.28, 25.9, 0, 0, 0, 0, 0, 0)                          \
    ROW(LOOP_SLIDE, 90.85, 122.85, 99.18, 153.92, 109.37, 139.59, 63.65, 115.77)        \
    ROW(LOOP_STRETCH, 9.89, 12.56, 21.35, 24.48, 14.47, 16.48, 13.66, 14.24)            \
    ROW(LOOP_TILE_PAIR, 38.61, 62.89, 37.33, 52.68, 26.72, 61, 26.91, 36.41)            \
    ROW(LOOP_TILE_WORD, 22.96, 32.58, 0.18, 0.36, 0, 0, 0, 0.15)                        \
    ROW(LOOP_TILE_ROUND, 2.77, 10.71, 0, 0, 0, 0.13, 0, 0)                              \
    ROW(LOOP_LONE_PAIR, 19, 24.39, 35.32, 53.94, 25.52, 60.62, 19.87, 42.26)            \
    ROW(LOOP_LONE_WORD, 11.4, 17.49, 0, 0, 0, 0, 0.11, 0)                               \
    ROW(LOOP_TILE_VECTOR, 0, 0, 0.41, 0, 15.9, 31.79, 1.34, 0)                          \
    ROW(LOOP_PIXEL_PAIR, 0, 0, 162.85, 238.88, 0, 0, 57.13, 83.86)                      \
    ROW(LOOP_PIXEL_WORD, 0, 0, 48.98, 61.98, 0, 0, 30.93, 45.03)                        \
    ROW(LOOP_TILE, 39.8, 73.02, 36.25, 51.18, 83.3, 147.47, 46.2, 51.37)                \
    ROW(LOOP_DOT, 31.38, 53.2, 53.75, 85.03, 40.39, 61.37, 53.82, 76.25)                \
    ROW(LOOP_DOT_FOUR_WORDS, 23, 29.98, 112.24, 139.28, 22.03, 25.99, 55.13, 77.24)     \
    ROW(LOOP_DOT_WORD, 10, 12.95, 28.93, 38.94, 8.98, 8.97, 19.06, 29.08)               \
    ROW(LOOP_NARROW_PLACE, 67.73, 127.96, 63.46, 100.49, 20.58, 68.02, 40.98, 65.85)    \
    ROW(LOOP_DOT_OUTPUT, 13.13, 19.41, 71.61, 97.8, 13.48, 20.62, 24.2, 32.11)          \
    ROW(LOOP_DEPTHWISE, 0, 0, 17.26, 35.7, 5.77, 10.37, 11.73, 58.67)                   \
    ROW(LOOP_ZEROS, 0, 0, 2.3, 0.94, 0.8, 0, 0, 0)                                      \
    ROW(LOOP_LIST, 113.32, 168.43, 145.84, 224.77, 94.43, 173.49, 120.62, 169.55)       \
    ROW(LOOP_LISTED_ROW, 26.19, 33.14, 28.23, 35.05, 28.52, 35.22, 10.01, 4.91)         \
    ROW(LOOP_LISTED_TAP, 8.68, 11.62, 8.56, 11.92, 9.79, 12.87, 7.07, 11.12)            \
    ROW(LOOP_ODD_DEPTHWISE_PIXEL, 25.03, 31.16, 35.79, 39.65, 6.3, 10.57, 18.57, 10.13) \
    ROW(LOOP_DEPTHWISE_PIXEL, 3.81, 1.9, 30.15, 36.19, 4.71, 7.13, 12.47, 11.19)        \
    ROW(LOOP_STRETCH_FOUR, 67.16, 117.16, 3.55, 5.97, 0.71, 0, 1.87, 4.53)              \
    ROW(LOOP_WIDENED_TAP, 7.31, 11.75, 0.8, 0.89, 0, 0, 0.45, 0.57)                     \
    ROW(LOOP_SWEEP, 57.77, 128.33, 0, 0, 2.6, 4.73, 0, 0)                               \
    ROW(LOOP_SWEEP_PAIR, 10.78, 16.65, 0, 0, 0, 0, 0, 0)                                \
    ROW(LOOP_FOUR, 19.78, 40.24, 355.13, 498.69, 0, 0, 125.87, 178.98)                  \
    ROW(LOOP_FOUR_TAP, 1.16, 1.69, 29.9, 39.88, 0, 0, 20.81, 31.81)                     \
    ROW(LOOP_FOUR_PAIR, 4.36, 11.65, 0, 0, 0, 0, 0, 0)                                  \
    ROW(LOOP_FOUR_ROUND, 1.68, 4.91, 0, 0, 0, 1.19, 0, 1.45)                            \
    ROW(LOOP_STRETCH_EIGHT, 0, 0, 0, 0, 58.8, 113.03, 0, 4.54)                          \
    ROW(LOOP_EIGHT, 4.39, 8.16, 0, 0, 17.73, 32.67, 0, 0)                               \
    ROW(LOOP_EIGHT_TAP, 0, 0, 0, 0, 7.48, 13.23, 0.12, 0.18)                            \
    ROW(LOOP_BLOCK, 110.25, 161.41, 0, 0, 0, 0, 0, 0)                                   \
    ROW(LOOP_STRIP, 162.84, 320.56, 0, 0, 0, 0, 0, 0)                                   \
    ROW(LOOP_LONE_COLUMN, 89.93, 155.88, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_STRIPS, 195.9, 302.64, 0, 0, 0, 0, 0, 0)                                   \
    ROW(LOOP_STRIP_ROW, 15.02, 0.72, 0, 0, 0, 0, 0, 0)                                  \
    ROW(LOOP_PADDED_BLOCK, 8, 14.58, 0, 0, 0, 0, 0, 0)                                  \
    ROW(LOOP_TURN, 57.95, 97.13, 120.17, 168.59, 110.98, 176.07, 104.95, 138.77)        \
    ROW(LOOP_MOVED_ODD_BYTE, 0.79, 0.82, 9.89, 13.36, 0.37, 0.39, 5.68, 7.51)           \
    ROW(LOOP_MOVED_BYTE, 0.17, 0.43, 7.8, 10.58, 0.18, 0.2, 4.55, 7.05)                 \
    ROW(LOOP_POOL_ROW, 5.13, 5.14, 14.88, 16.74, 5.13, 5.08, 5.21, 4.86)                \
    ROW(LOOP_POOL_PIXEL, 21.11, 38.27, 36.04, 53.86, 20.51, 37.97, 17.12, 26.8)         \
    ROW(LOOP_PIECE, 75.77, 122.3, 59.45, 108.36, 47.32, 84.45, 56.31, 104.54)           \
    ROW(LOOP_CALL, 38.54, 68.98, 62.2, 96.63, 37.95, 69.9, 56.26, 85.19)                \
    ROW(LOOP_SCORE, 9.82, 15.31, 175.05, 224.59, 11.29, 14.4, 167.66, 202.44)           \
    ROW(LOOP_AFFINE_CHANNEL, 6, 6.44, 12.16, 16.66, 5.93, 5.46, 4.55, 5.38)             \
    ROW(LOOP_AFFINE_VALUE, 6.99, 10.99, 15, 18.06, 7.01, 11, 15.64, 19.05)              \
    ROW(LOOP_FUSED_LOOKUP_VALUE, 1.06, 0.83, 1.35, 0.75, 0.52, 1.42, 2.37, 0)           \
    ROW(LOOP_LOOKUP_VALUE, 4.14, 5.25, 0.79, 2.9, 4.36, 4.99, 1.18, 0.08)               \
    ROW(LOOP_ADD_VALUE, 8.04, 9.83, 25.09, 29.01, 2.96, 5.12, 18.91, 21.37)             \
    ROW(LOOP_MAX_GROUP, 17.84, 21.37, 49.34, 62.02, 18.21, 22.66, 23.84, 18.92)         \
    ROW(LOOP_MAX_TAP, 5.99, 8.97, 19.82, 28.03, 5.91, 8.89, 10.83, 23.25)               \
    ROW(LOOP_MEAN_GROUP, 44.2, 51.55, 302.72, 402.58, 44.75, 54.46, 75.95, 92.65)       \
    ROW(LOOP_MEAN_TAP, 11.03, 17.06, 15.06, 20.07, 11, 17.06, 10.12, 16.09)             \
    ROW(LOOP_PREDICT, 1.4, 8.55, 0, 0, 3.75, 22.67, 0, 0)                               \
    ROW(LOOP_BYTE_INPUT, 1.24, 2, 5.85, 8.74, 0.99, 0.99, 5.83, 8.77)                   \
    ROW(LOOP_FLOAT_INPUT, 36.84, 50.18, 553.77, 734.07, 38.01, 51.4, 500.73, 653.19)    \
    ROW(LOOP_DOUBLE_INPUT, 188.12, 250.22, 869.2, 1141.3, 31.01, 47.4, 654.1, 821.81)   \
    ROW(LOOP_FRAME_SAMPLE, 16.53, 29.44, 159.55, 217.56, 16.15, 28.07, 45.81, 54.7)     \
    ROW(LOOP_BUTTERFLY, 5.82, 7.66, 48.23, 59.88, 6.01, 8.37, 36.28, 43.99)             \
    ROW(LOOP_LONE_PASS, 7.14, 7.81, 1.81, 0.9, 6.92, 6.82, 0.26, 0)                     \
    ROW(LOOP_BAND, 34.31, 47.15, 236.19, 277.98, 34.6, 47.85, 151.45, 185.1)            \
    ROW(LOOP_PROBABILITY, 42.04, 73.8, 2176.77, 2755.16, 40.78, 68.33, 1794.02, 2341.32)

#define LOOP_MEMBER(member, ...) member,
typedef enum { EACH_LOOP(LOOP_MEMBER) LOOP_KINDS } KernelLoop;

typedef struct {
    float of[LOOP_KINDS];
} Prices;
