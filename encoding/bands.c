#include "encoding/bands.h"

/* A peak this much higher is not worth a further group. */
enum { TOLERANCE_PARTS = 16 };
enum { MOST_BAND_ROWS = 4, LEAST_BAND_PIXELS = 8 };

typedef struct {
    int runner;
    bool feeds_next;    /* it could be grouped with the next unit */
    int64_t live_bytes; /* of the tensors that were written before it, and are still to be read */
    int64_t out_bytes, piece_bytes, scratch_bytes;
    /* Of the group of each length that ends with it: the RAM, while that runs with the fewest rows. */
    int64_t group_bytes[MOST_GROUPED_UNITS];
    int longest;
    int64_t least_peak;       /* of all units up to this one */
    int fewest_links, length; /* the same within the tolerance, and the length of the last group that gives them */
} Unit;

static const ChipStep *tail_of(const ChipStep *steps, int runner) {
    return steps + runner + steps[runner].fused;
}

static bool slides(const ChipStep *step) {
    return step->op && step->kernel != KERNEL_SCORES && (step->op->kind == OP_CONV || step->op->kind == OP_DEPTHWISE);
}

/* An add would gain nothing by it, since it works in place. */
static bool feeds_next(const ChipStep *steps, int count, int runner) {
    int tail = runner + steps[runner].fused, next = tail + 1;
    return next < count && steps[tail].out.height > 1 && steps[tail].kernel != KERNEL_ADD && slides(steps + runner) &&
           slides(steps + next) && steps[tail].last_read == next && steps[next].input == tail &&
           (tail_of(steps, next)->kernel != KERNEL_ADD || tail_of(steps, next)->other != tail);
}

/* The group's first unit may still read the term, but no row that the add has reached. */
bool bands_add_in_place(const ChipStep *steps, int lead, int runner) {
    const ChipStep *add = tail_of(steps, runner);
    if (add->kernel != KERNEL_ADD || steps[add->other].last_read != runner)
        return false;
    if (lead == runner)
        return add->other != steps[lead].input;
    int ahead = -steps[lead].op->window.pad_top;
    for (int i = lead; i <= runner; i += 1 + steps[i].fused) {
        if (steps[i].op->window.stride_h != 1 || tail_of(steps, i)->out.height != steps[i].op->in.height)
            return false;
        ahead += i > lead ? steps[i].op->window.pad_bottom : 0;
    }
    return ahead >= 0;
}

/* Enough for tiles to be nearly full. */
static int fewest_rows(const ChipStep *tail) {
    int rows = 1;
    for (int64_t pixels = tail->out.width; rows < MOST_BAND_ROWS; rows *= 2, pixels *= 2)
        if (pixels >= LEAST_BAND_PIXELS && (-pixels & (TILE_PIXELS - 1)) * LEAST_BAND_PIXELS <= pixels)
            break;
    return rows;
}

/* The rows of a unit's output: those made in the first turn and in each later one, and the most that are held. */
typedef struct {
    int64_t first, later, held;
} Rows;

static int64_t at_most(int64_t value, int64_t most) {
    return value < most ? value : most;
}

static Rows rows_read_by(const ChipStep *reader, Rows made) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only the first step has no op, and it reads nothing */
    Window w = reader->op->window;
    int64_t height = reader->op->in.height,
            first = (made.first * reader->pool_h - 1) * w.stride_h + w.kernel_h - w.pad_top,
            held = (made.later * reader->pool_h - 1) * w.stride_h + w.kernel_h;
    return (Rows){.first = at_most(first, height),
                  .later = at_most(made.later * reader->pool_h * w.stride_h, height),
                  .held = at_most(first > held ? first : held, height)};
}

/* Of the groups of each length that end with this unit. They share their scratch memory. */
static void measure_groups(const ChipStep *steps, const Unit *last, int band_rows, int64_t *bytes) {
    Rows rows = {.first = band_rows, .later = band_rows};
    int64_t held = 0, scratch = 0;
    for (const Unit *unit = last; last - unit < last->longest; unit--) {
        if (unit != last) {
            Shape out = tail_of(steps, unit->runner)->out;
            rows = rows_read_by(steps + unit[1].runner, rows);
            held = size_sum(held, size_product(rows.held * out.width, out.channels));
        }
        held = size_sum(held, unit->piece_bytes);
        scratch = unit->scratch_bytes > scratch ? unit->scratch_bytes : scratch;
        bool in_place = unit->piece_bytes || unit != last
                            ? bands_add_in_place(steps, unit->runner, last->runner)
                            : steps[unit->runner].op && op_type(steps[unit->runner].op)->in_place;
        bytes[last - unit] =
            size_sum(size_sum(unit->live_bytes, in_place ? 0 : last->out_bytes), size_sum(held, scratch));
    }
}

/* Returns their count. Unit 0 is the input. */
static int list_units(const ChipStep *steps, int count, Unit *units) {
    int64_t freed[MOST_OPS + 1], live = 0;
    for (int i = 0; i < count; i++)
        freed[i] = 0;
    Unit *unit = units;
    for (int i = 0; i < count; i += 1 + steps[i].fused, unit++) {
        StepSizes sizes = chip_step_sizes(steps + i);
        const ChipStep *tail = tail_of(steps, i);
        unit->runner = i;
        unit->feeds_next = feeds_next(steps, count, i);
        unit->live_bytes = live;
        unit->out_bytes = at_most(shape_size(tail->out), INT32_MAX);
        unit->piece_bytes = chip_step_follower(steps + i) ? sizes.output_bytes : 0;
        unit->scratch_bytes = sizes.scratch_bytes;
        unit->longest = i && unit[-1].feeds_next ? (int)at_most(unit[-1].longest + 1, MOST_GROUPED_UNITS) : 1;
        measure_groups(steps, unit, fewest_rows(tail), unit->group_bytes);
        freed[tail->last_read] += unit->out_bytes;
        live += unit->out_bytes - freed[i];
    }
    return (int)(unit - units);
}

static int64_t least_peak(Unit *units, int count) {
    units->least_peak = 0;
    for (Unit *unit = units + 1; unit < units + count; unit++) {
        unit->least_peak = INT64_MAX;
        for (int i = 0; i < unit->longest; i++) {
            int64_t before = unit[-1 - i].least_peak;
            unit->least_peak = at_most(unit->least_peak, unit->group_bytes[i] > before ? unit->group_bytes[i] : before);
        }
    }
    return units[count - 1].least_peak;
}

static void link_fewest(Unit *units, int count, int64_t most_bytes) {
    units->fewest_links = 0;
    for (Unit *unit = units + 1; unit < units + count; unit++) {
        unit->fewest_links = MOST_OPS;
        unit->length = 1;
        for (int i = 0; i < unit->longest; i++)
            if (unit->group_bytes[i] <= most_bytes && unit[-1 - i].fewest_links + i < unit->fewest_links) {
                unit->fewest_links = unit[-1 - i].fewest_links + i;
                unit->length = i + 1;
            }
    }
}

/* With as many rows as stay under the peak. */
static void form_group(ChipStep *steps, const Unit *last, int64_t peak) {
    int band_rows = fewest_rows(tail_of(steps, last->runner)), lead = last[1 - last->length].runner;
    for (int64_t bytes[MOST_GROUPED_UNITS] = {0}; band_rows < MOST_BAND_ROWS; band_rows *= 2) {
        measure_groups(steps, last, 2 * band_rows, bytes);
        if (bytes[last->length - 1] > peak)
            break;
    }
    Rows rows = {.first = band_rows, .later = band_rows};
    for (const Unit *unit = last; last - unit < last->length; unit--) {
        for (ChipStep *step = steps + unit->runner; step <= tail_of(steps, unit->runner); step++) {
            step->lead = lead;
            step->partial = true;
            step->turn_rows = (int)rows.later;
            step->held_rows = (int)rows.held;
        }
        rows = rows_read_by(steps + unit->runner, rows);
    }
}

void bands_choose(ChipStep *steps, int count) {
    bool possible = false;
    for (int i = 1; i < count && !possible; i += 1 + steps[i].fused)
        possible = feeds_next(steps, count, i);
    if (!possible)
        return;
    Unit units[MOST_OPS + 1];
    int unit_count = list_units(steps, count, units);
    int64_t peak = least_peak(units, unit_count);
    link_fewest(units, unit_count, size_sum(peak, peak / TOLERANCE_PARTS));
    for (const Unit *unit = units + unit_count - 1; unit > units; unit -= unit->length)
        if (unit->length > 1)
            form_group(steps, unit, peak);
}
