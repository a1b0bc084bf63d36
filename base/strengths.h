/* How strongly a training changes its examples, beyond flips and shifts. nn/distortion.h says what each does. */
#pragma once

/* 0 is not at all. */
typedef struct {
    double warp, crop, turn, gain, colour, noise, cutout, mix;
} Strengths;
