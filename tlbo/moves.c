#include "tlbo/moves.h"

#include <math.h>
#include <string.h>

static void redraw(const Problem *problem, Random *random, size_t at, Gene *gene) {
    double value = problem->lower + random_uniform(random) * (problem->upper - problem->lower);
    problem->split(problem->context, at, problem_clamp(problem, value), gene);
}

/* Rounds at random, so that a short move still has its chance. */
static void shift(Part *part, double by, Random *random) {
    part->index = fmin(fmax(floor(part->index + by + random_uniform(random)), 0), part->count - 1);
}

static double class_mean(const Lesson *lesson, size_t at, int kind, int part) {
    double sum = 0, count = 0;
    for (size_t i = 0; i < lesson->count; i++) {
        const Gene *gene = &lesson->students[i]->genes[at];
        sum += gene->kind == kind ? gene->parts[part].index : 0;
        count += gene->kind == kind;
    }
    return sum / count;
}

/* Where there is no order, r is the chance of taking the other's choice. Fields are centred first, since F = 2 would
 * otherwise drag them all toward their first option. */
static void follow_teacher(const Lesson *lesson, size_t at, double factor, Gene *gene) {
    const Gene *teacher = &lesson->students[0]->genes[at];
    double r = random_uniform(lesson->random);
    if (gene->kind != teacher->kind) {
        *gene = random_uniform(lesson->random) < r ? *teacher : *gene;
        return;
    }
    for (int i = 0; i < gene->part_count; i++) {
        Part *part = &gene->parts[i];
        double centre = (part->count - 1) / 2, mean = class_mean(lesson, at, gene->kind, i);
        if (part->ordered)
            shift(part, r * (teacher->parts[i].index - centre - factor * (mean - centre)), lesson->random);
        else if (random_uniform(lesson->random) < r)
            *part = teacher->parts[i];
    }
}

static void follow_partner(Random *random, const Gene *partner, bool partner_is_better, Gene *gene) {
    double r = random_uniform(random);
    if (gene->kind != partner->kind) {
        *gene = partner_is_better && random_uniform(random) < r ? *partner : *gene;
        return;
    }
    for (int i = 0; i < gene->part_count; i++) {
        Part *part = &gene->parts[i];
        if (part->ordered)
            shift(part, (partner_is_better ? r : -r) * (partner->parts[i].index - part->index), random);
        else if (partner_is_better && random_uniform(random) < r)
            *part = partner->parts[i];
    }
}

void move_student(const Lesson *lesson, size_t student, Gene *move) {
    size_t dimensions = lesson->problem->dimensions;
    memcpy(move, lesson->students[student]->genes, dimensions * sizeof *move);
    if (lesson->count < 2)
        return;
    bool taught = random_below(lesson->random, 2);
    double factor = 1 + (double)random_below(lesson->random, 2);
    size_t partner = (student + 1 + random_below(lesson->random, lesson->count - 1)) % lesson->count;
    for (size_t at = 0; at < dimensions; at++)
        if (taught)
            follow_teacher(lesson, at, factor, &move[at]);
        else
            follow_partner(lesson->random, &lesson->students[partner]->genes[at], partner < student, &move[at]);
}

static void change_part(Part *part, Random *random) {
    if (part->ordered && random_below(random, 2))
        shift(part, (random_below(random, 2) ? 1 : -1) * fmax(1, part->count / 5 * random_uniform(random)), random);
    else
        part->index = fmod(part->index + 1 + (double)random_below(random, (uint64_t)part->count - 1), part->count);
}

void move_mutate(const Problem *problem, Random *random, Gene *move) {
    size_t at = random_below(random, problem->dimensions), kind = random_below(random, 10);
    size_t movable = problem->dimensions - problem->pinned;
    if (kind < 2 && at < movable) {
        /* Moving a disabled gene makes room for a layer elsewhere. */
        Gene moved = move[at];
        for (size_t to = random_below(random, movable); at != to; at = at < to ? at + 1 : at - 1)
            move[at] = move[at < to ? at + 1 : at - 1];
        move[at] = moved;
    }
    if (kind == 0)
        return;
    if (kind < 5 || !move[at].part_count)
        redraw(problem, random, at, &move[at]);
    else
        change_part(&move[at].parts[random_below(random, (uint64_t)move[at].part_count)], random);
}
