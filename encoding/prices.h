/* The loops of an int8 model in C, and the price of one pass through each, in instructions and in cycles. A price
 * leaves out the loops within. latency.c counts the passes. */
#pragma once

#include <stdbool.h>

/* A row has the two prices for a Cortex-M4 with its FPU, a Cortex-M0+, a Cortex-M55 and an RV32IMC, with GCC 12 at -O2.
 * Where a core's kernels lack a loop, its price is about 0. `bench/chip.py prices` fits them to traces from QEMU, and
 * prints these rows. */
#define EACH_LOOP(ROW)                                                                 \
    ROW(LOOP_COPIED_PLACE, 8.99, 13.16, 65.69, 101.86, 33.14, 51.05, 37.62, 61.83)     \
    ROW(LOOP_COPIED_ROW, 18.7, 20.37, 11.76, 11.4, 9.04, 7.44, 8.99, 7.97)             \
    ROW(LOOP_COPIED_WORD, 5.06, 7.87, 31.91, 43.94, 0.68, 0.93, 19.95, 32.12)          \
    ROW(LOOP_COPIED_BYTE, 5.46, 7.39, 0.35, 0.45, 0, 0.04, 0.17, 0.35)                 \
    ROW(LOOP_PADDED_PLACE, 19.02, 13.92, 47.03, 56.03, 23.67, 26.11, 27.22, 31.17)     \
    ROW(LOOP_PADDED_WORD, 3.9, 6.08, 5, 6.95, 0.55, 0.58, 2.98, 4.92)                  \
    ROW(LOOP_WIDENED_COPY, 57.6, 115.8, 26.78, 37.08, 3.64, 22.7, 9.07, 14.72)         \
    ROW(LOOP_WIDENED_COPY_WORD, 9.16, 11.95, 0, 0, 0, 0, 0.09, 0.02)                   \
    ROW(LOOP_WIDENED_PLACE, 46.11, 78.62, 0, 0, 0, 0, 0, 0)                            \
    ROW(LOOP_WIDENED_ROW, 16.42, 15.73, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_WIDENED_WORD, 8.91, 11.94, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_WIDENED_TILE, 49.9, 72.95, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_WIDENED_ODD_ROW, 78.86, 109.5, 0, 0, 0, 0, 0, 0)                          \
    ROW(LOOP_WIDENED_TILE_ROW, 12.91, 33.15, 0, 0, 0, 0, 0, 0)                         \
    ROW(LOOP_WIDENED_TILE_WORD, 15.91, 26.88, 0, 0, 0, 0, 0, 0)                        \
    ROW(LOOP_SLIDE, 88.37, 117.83, 97.67, 150.95, 109.38, 139.26, 64.13, 116.28)       \
    ROW(LOOP_STRETCH, 12.45, 16.63, 21.45, 24.62, 14.44, 16.51, 13.63, 14.23)          \
    ROW(LOOP_TILE_PAIR, 39.18, 63.78, 37.75, 53.7, 26.72, 61, 29.57, 40.3)             \
    ROW(LOOP_TILE_WORD, 22.9, 32.5, 0.14, 0.31, 0, 0, 0, 0)                            \
    ROW(LOOP_TILE_ROUND, 3.18, 11.21, 0, 0, 0, 0.22, 0, 0)                             \
    ROW(LOOP_LONE_PAIR, 19.02, 24.76, 34.77, 53.99, 25.52, 60.7, 20.81, 43.54)         \
    ROW(LOOP_LONE_WORD, 11.37, 17.43, 0, 0, 0, 0, 0.18, 0)                             \
    ROW(LOOP_TILE_VECTOR, 0, 0, 0.63, 0, 15.9, 31.76, 1.17, 0)                         \
    ROW(LOOP_PIXEL_PAIR, 0, 0, 162.64, 238.52, 0, 0, 56.47, 82.87)                     \
    ROW(LOOP_PIXEL_WORD, 0, 0, 48.97, 61.99, 0, 0, 30.94, 45.07)                       \
    ROW(LOOP_TILE, 42.98, 76.65, 33.27, 47.16, 83.31, 147.37, 43.51, 48.14)            \
    ROW(LOOP_DOT, 31.29, 53.16, 54.9, 86.37, 40.43, 61.42, 53.82, 76.23)               \
    ROW(LOOP_DOT_FOUR_WORDS, 23, 29.97, 112.25, 139.3, 22.03, 25.99, 55.12, 77.23)     \
    ROW(LOOP_DOT_WORD, 10.01, 12.97, 28.93, 38.94, 8.98, 8.97, 19.04, 29.06)           \
    ROW(LOOP_NARROW_PLACE, 67.04, 127.33, 63.57, 100.7, 20.66, 68.24, 40.08, 64.83)    \
    ROW(LOOP_DOT_OUTPUT, 13.2, 19.47, 71.19, 97.29, 13.48, 20.61, 24.22, 32.15)        \
    ROW(LOOP_DEPTHWISE, 0, 0, 25.48, 44.02, 5.77, 10.42, 11.48, 58.45)                 \
    ROW(LOOP_ZEROS, 0, 0, 0, 0, 0.73, 0, 0, 0)                                         \
    ROW(LOOP_LIST, 112.87, 166.29, 144.59, 223.72, 94.73, 174.03, 120.42, 169.89)      \
    ROW(LOOP_LISTED_ROW, 26.33, 33.43, 27.58, 34.3, 28.5, 35.18, 10.21, 5.23)          \
    ROW(LOOP_LISTED_TAP, 8.68, 11.65, 8.51, 11.8, 9.81, 12.92, 7.09, 11.13)            \
    ROW(LOOP_ODD_DEPTHWISE_PIXEL, 25.97, 32.42, 36.05, 40.1, 6.17, 10.31, 18.42, 9.95) \
    ROW(LOOP_DEPTHWISE_PIXEL, 5.09, 3.73, 30.43, 36.58, 4.52, 6.83, 12.74, 11.57)      \
    ROW(LOOP_STRETCH_FOUR, 69.74, 116.53, 3.69, 5.75, 0.73, 0, 1.89, 5.18)             \
    ROW(LOOP_WIDENED_TAP, 5.82, 9.72, 0.81, 0.93, 0, 0, 0.4, 0.5)                      \
    ROW(LOOP_SWEEP, 58.4, 124.43, 0, 0, 2.58, 4.69, 0, 0)                              \
    ROW(LOOP_SWEEP_PAIR, 9.89, 15.76, 0, 0, 0, 0, 0, 0)                                \
    ROW(LOOP_FOUR, 20.01, 40.81, 354.89, 498.32, 0, 0, 126, 179.24)                    \
    ROW(LOOP_FOUR_TAP, 1.01, 1.54, 29.91, 39.86, 0, 0, 20.84, 31.84)                   \
    ROW(LOOP_FOUR_PAIR, 4.54, 11.81, 0, 0, 0, 0, 0, 0)                                 \
    ROW(LOOP_FOUR_ROUND, 1.8, 4.9, 0, 0, 0, 1.28, 0, 1.58)                             \
    ROW(LOOP_STRETCH_EIGHT, 0, 0, 0, 0, 58.63, 112.66, 0, 3.05)                        \
    ROW(LOOP_EIGHT, 3.73, 6.88, 0, 0, 17.84, 32.87, 0, 0)                              \
    ROW(LOOP_EIGHT_TAP, 0, 0, 0, 0.05, 7.47, 13.21, 0.06, 0.12)                        \
    ROW(LOOP_BLOCK, 110.73, 161.99, 0, 0, 0, 0, 0, 0)                                  \
    ROW(LOOP_STRIP, 156.51, 308.01, 0, 0, 0, 0, 0, 0)                                  \
    ROW(LOOP_LONE_COLUMN, 89.91, 155.77, 0, 0, 0, 0, 0, 0)                             \
    ROW(LOOP_STRIPS, 187.84, 288.56, 0, 0, 0, 0, 0, 0)                                 \
    ROW(LOOP_STRIP_ROW, 23.59, 13.89, 0, 0, 0, 0, 0, 0)                                \
    ROW(LOOP_PADDED_BLOCK, 8.36, 15.21, 0, 0, 0, 0, 0, 0)                              \
    ROW(LOOP_TURN, 65.51, 108.85, 119.96, 169.19, 110.87, 176.11, 105.03, 138.74)      \
    ROW(LOOP_MOVED_ODD_BYTE, 0.61, 0.53, 10.04, 13.55, 0.36, 0.39, 5.71, 7.53)         \
    ROW(LOOP_MOVED_BYTE, 0.11, 0.33, 7.8, 10.59, 0.18, 0.2, 4.56, 7.07)                \
    ROW(LOOP_POOL_ROW, 5.19, 5.22, 15.13, 17.03, 5.12, 5.07, 5.21, 4.85)               \
    ROW(LOOP_POOL_PIXEL, 21.19, 38.4, 35.73, 53.51, 20.5, 37.95, 17.11, 26.79)         \
    ROW(LOOP_PIECE, 74.48, 118.19, 54.59, 102.1, 47.39, 84.55, 56.11, 104.22)          \
    ROW(LOOP_CALL, 38.49, 68.93, 61.39, 96.03, 37.87, 69.81, 56.12, 85)                \
    ROW(LOOP_SCORE, 9.87, 15.32, 174.95, 224.38, 11.3, 14.41, 167.73, 202.53)          \
    ROW(LOOP_AFFINE_CHANNEL, 6.03, 6.47, 12.05, 16.52, 5.93, 5.46, 4.51, 5.32)         \
    ROW(LOOP_AFFINE_VALUE, 6.99, 10.99, 15, 18.05, 7.01, 11, 15.65, 19.06)             \
    ROW(LOOP_FUSED_LOOKUP_VALUE, 1.06, 0.83, 1.35, 0.76, 0.53, 1.43, 2.37, 0)          \
    ROW(LOOP_LOOKUP_VALUE, 4.07, 5.14, 0.93, 3.01, 4.37, 4.99, 1.2, 0.1)               \
    ROW(LOOP_ADD_VALUE, 8.15, 10, 25.27, 29.24, 2.96, 5.13, 18.89, 21.34)              \
    ROW(LOOP_MAX_GROUP, 17.76, 21.25, 49.29, 61.96, 18.23, 22.69, 23.88, 18.98)        \
    ROW(LOOP_MAX_TAP, 5.99, 8.96, 19.75, 27.95, 5.92, 8.89, 10.83, 23.25)              \
    ROW(LOOP_MEAN_GROUP, 44.23, 51.56, 302.7, 402.55, 44.76, 54.46, 76.02, 92.79)      \
    ROW(LOOP_MEAN_TAP, 11.02, 17.05, 15.03, 20.04, 11.01, 17.07, 10.11, 16.08)         \
    ROW(LOOP_PREDICT, 1.4, 8.55, 0, 0, 3.75, 22.67, 0, 0)                              \
    ROW(LOOP_BYTE_INPUT, 1.24, 2, 5.85, 8.74, 0.99, 0.99, 5.83, 8.77)                  \
    ROW(LOOP_FLOAT_INPUT, 36.84, 50.18, 553.77, 734.07, 38.01, 51.4, 500.74, 653.2)    \
    ROW(LOOP_DOUBLE_INPUT, 188.12, 250.22, 869.2, 1141.3, 31.01, 47.4, 654.1, 821.82)  \
    ROW(LOOP_FRAME_SAMPLE, 16.53, 29.44, 159.8, 217.74, 16.15, 28.08, 45.98, 54.46)    \
    ROW(LOOP_BUTTERFLY, 5.82, 7.67, 48.1, 59.79, 6.01, 8.37, 36.24, 44.16)             \
    ROW(LOOP_LONE_PASS, 7.14, 7.81, 1.82, 0.9, 6.92, 6.82, 0.2, 0)                     \
    ROW(LOOP_BAND, 34.31, 47.15, 234.62, 276.51, 34.6, 47.84, 151.42, 185.92)          \
    ROW(LOOP_PROBABILITY, 42.04, 73.8, 2176.79, 2755.16, 40.78, 68.33, 1793.97, 2341.19)

#define LOOP_MEMBER(member, ...) member,
typedef enum { EACH_LOOP(LOOP_MEMBER) LOOP_KINDS } KernelLoop;

typedef struct {
    float of[LOOP_KINDS];
    bool has_fpu;
} Prices;
