#include "nn/cpu/muon.h"

#include "nn/cpu/convolution.h"

#include <math.h>
#include <string.h>

/* Element (i, j) is at[i * row_stride + j * column_stride]. */
typedef struct {
    float *at;
    int rows, columns, row_stride, column_stride;
} Matrix;

typedef struct {
    const Kernels *kernels;
    MuonMatrix shape;
    Matrix direction;           /* inputs x outputs, as the weights */
    Matrix transposed;          /* of the direction; only if there are more outputs than inputs */
    Matrix gram, factor, total; /* S, Q and P */
    Matrix spare;
    Link *links;
    size_t floats; /* of scratch, for all these */
} Workspace;

static Matrix matrix_at(float *at, int rows, int columns, int stride) {
    return (Matrix){.at = at, .rows = rows, .columns = columns, .row_stride = stride, .column_stride = 1};
}

static float *take(Workspace *space, float *scratch, size_t floats) {
    float *start = scratch ? scratch + space->floats : NULL;
    space->floats += whole_vectors(floats);
    return start;
}

/* With no scratch, only the sizes count. */
static Workspace workspace_of(const Kernels *kernels, const Op *op, float *scratch) {
    Workspace space = {.kernels = kernels, .shape = muon_matrix(op)};
    int inputs = space.shape.inputs, outputs = space.shape.outputs, side = space.shape.side;
    int stride = convolution_of(op).stride, side_stride = (int)whole_vectors((size_t)side);
    space.direction = matrix_at(take(&space, scratch, (size_t)inputs * (size_t)stride), inputs, outputs, stride);
    if (outputs > side)
        space.transposed =
            matrix_at(take(&space, scratch, (size_t)outputs * (size_t)side_stride), outputs, side, side_stride);
    Matrix *squares[] = {&space.gram, &space.factor, &space.total, &space.spare};
    for (size_t i = 0; i < COUNT_OF(squares); i++)
        *squares[i] = matrix_at(take(&space, scratch, (size_t)side * (size_t)side_stride), side, side, side_stride);
    space.links = (Link *)take(&space, scratch, ((size_t)inputs + (size_t)outputs) * sizeof(Link) / sizeof(float));
    return space;
}

size_t muon_scratch_floats(const Op *op) {
    return workspace_of(NULL, op, NULL).floats;
}

static Matrix turned(Matrix m) {
    return (Matrix){
        .at = m.at, .rows = m.columns, .columns = m.rows, .row_stride = m.column_stride, .column_stride = m.row_stride};
}

/* c = a b, or c += a b. Only `a` may be turned. */
static void multiply(const Workspace *space, Matrix a, Matrix b, Matrix c, bool accumulate) {
    Link *rows = space->links, *depth = rows + a.rows;
    for (int i = 0; i < a.rows; i++)
        rows[i] = (Link){.a = i * a.row_stride, .other = i * c.row_stride};
    for (int k = 0; k < a.columns; k++)
        depth[k] = (Link){.a = k * a.column_stride, .other = k * b.row_stride};
    space->kernels->product(
        &(Patch){.rows = rows, .depth = depth, .row_count = a.rows, .depth_count = a.columns},
        &(Operands){.a = a.at, .b = b.at, .c = c.at, .columns = b.columns, .accumulate = accumulate});
}

/* c = a b, where that is symmetric. It works out the bands of columns down to the diagonal, and mirrors them. */
static void multiply_symmetric(const Workspace *space, Matrix a, Matrix b, Matrix c) {
    int band = 2 * space->kernels->lanes, side = c.rows;
    for (int first = 0, end; first < side; first = end) {
        end = side - first < 2 * band ? side : first + band;
        a.rows = end;
        multiply(space, a, matrix_at(b.at + first, b.rows, end - first, b.row_stride),
                 matrix_at(c.at + first, end, end - first, c.row_stride), false);
        space->kernels->transpose(c.at + first, (size_t)c.row_stride, c.at + (ptrdiff_t)first * c.row_stride,
                                  (size_t)c.row_stride, (size_t)first, (size_t)(end - first));
    }
}

static float *row_of(Matrix m, int i) {
    return m.at + (ptrdiff_t)i * m.row_stride;
}

/* m = m * scale + diagonal * I, for a square. */
static void scale_and_shift(Matrix m, float scale, float diagonal) {
    for (int i = 0; i < m.rows; i++) {
        float *row = row_of(m, i);
#pragma omp simd
        for (int j = 0; j < m.columns; j++)
            row[j] *= scale;
        row[i] += diagonal;
    }
}

static void copy(Matrix from, Matrix to) {
    memcpy(to.at, from.at, (size_t)from.rows * (size_t)from.row_stride * sizeof(float));
}

/* Sets the Gram matrix of the direction divided by its norm, and returns that norm. */
static double start_gram(Workspace *space) {
    Matrix tall = space->direction;
    if (space->transposed.at) {
        space->kernels->transpose(tall.at, (size_t)tall.row_stride, space->transposed.at,
                                  (size_t)space->transposed.row_stride, (size_t)tall.rows, (size_t)tall.columns);
        tall = space->transposed;
    }
    multiply_symmetric(space, turned(tall), tall, space->gram);
    double trace = 0;
    for (int i = 0; i < space->gram.rows; i++)
        trace += row_of(space->gram, i)[i];
    double norm = sqrt(trace) + MUON_EPSILON;
    scale_and_shift(space->gram, (float)(1 / (norm * norm)), 0);
    return norm;
}

static void newton_schulz_step(Workspace *space, int index) {
    copy(space->gram, space->spare);
    scale_and_shift(space->spare, (float)NEWTON_SCHULZ_C, (float)NEWTON_SCHULZ_B);
    multiply_symmetric(space, space->spare, space->gram, space->factor);
    scale_and_shift(space->factor, 1, (float)NEWTON_SCHULZ_A);
    if (index)
        multiply_symmetric(space, space->factor, space->total, space->spare);
    copy(index ? space->spare : space->factor, space->total);
    if (index + 1 < NEWTON_SCHULZ_STEPS) {
        multiply_symmetric(space, space->factor, space->gram, space->spare);
        multiply_symmetric(space, space->factor, space->spare, space->gram);
    }
}

void muon_update(const Kernels *kernels, const Op *op, Step step, MuonOperands at) {
    Workspace space = workspace_of(kernels, op, at.scratch);
    Matrix direction = space.direction, weights = direction;
    weights.at = at.weights;
    kernels->nesterov(step, whole_vectors((size_t)direction.rows * (size_t)direction.row_stride), at.gradient,
                      at.moment, direction.at, at.weights);
    double norm = start_gram(&space);
    for (int i = 0; i < NEWTON_SCHULZ_STEPS; i++)
        newton_schulz_step(&space, i);
    scale_and_shift(space.total, (float)(-step.rate * space.shape.gain / norm), 0);
    if (space.transposed.at)
        multiply(&space, space.total, direction, weights, true);
    else
        multiply(&space, direction, space.total, weights, true);
}
