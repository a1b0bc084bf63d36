#include "heads/matching.h"

#include <stdlib.h>

enum { STEPS_PER_LOGIT = 8, THRESHOLDS = 2 * FURTHEST_THRESHOLD * STEPS_PER_LOGIT + 1 };
/* The best F1 of a few pictures is a spike that chance has made. So each threshold also counts those around it, and
 * those at this distance half. That also puts it in the middle of a range without mistakes. */
#define STEADYING_LOGITS 0.25

typedef struct {
    const float *outputs;
    size_t size; /* of one */
} Cells;

static const float *read_cell(const void *source, int32_t cell, float *room) {
    (void)room;
    const Cells *cells = source;
    return cells->outputs + (size_t)cell * cells->size;
}

void map_find_centres(const Task *task, const float *outputs, float threshold, void (*take)(void *, const Centre *),
                      void *context) {
    Cells cells = {.outputs = outputs, .size = OUTPUTS_OF_A_CENTRE * (size_t)task_answers(task)};
    float room[OUTPUTS_OF_A_CENTRE * MOST_OBJECT_CLASSES];
    CentreMap map = {.height = task->alarm.map_height,
                     .width = task->alarm.map_width,
                     .classes = task_answers(task),
                     .threshold = threshold,
                     .read = read_cell,
                     .source = &cells,
                     .room = room};
    centres_find(&map, take, context);
}

/* Until they are sorted, `box` is the order in which they were found. */
static void add_match(void *list, const Centre *centre) {
    buffer_add(list, &(Match){.centre = *centre, .box = (int)(((Buffer *)list)->size / sizeof(Match))}, sizeof(Match));
}

static int compare_matches(const void *left, const void *right) {
    const Match *a = left, *b = right;
    return a->centre.logit > b->centre.logit ? -1 : a->centre.logit < b->centre.logit ? 1 : a->box - b->box;
}

static int claim(const BoxList *list, bool *claimed, Centre centre) {
    int best = -1;
    float least = INFINITY;
    for (int i = 0; i < (int)list->count; i++) {
        Box box = BOXES_OF(list)[i];
        if (box.kind != (float)centre.kind || claimed[i] || 2 * fabsf(centre.y - box.y) > box.height ||
            2 * fabsf(centre.x - box.x) > box.width)
            continue;
        float distance = hypotf((centre.x - box.x) / box.width, (centre.y - box.y) / box.height);
        best = distance < least ? i : best;
        least = fminf(distance, least);
    }
    if (best >= 0)
        claimed[best] = true;
    return best;
}

Matches *matches_find(const Task *task, const float *outputs, float threshold, const BoxList *boxes) {
    Buffer list = {0};
    buffer_add(&list, &(Matches){0}, sizeof(Matches));
    map_find_centres(task, outputs, threshold, add_match, &list);
    if (list.failed) {
        buffer_free(&list);
        return NULL;
    }
    Matches *matches = (Matches *)list.bytes;
    matches->count = (list.size - sizeof *matches) / sizeof(Match);
    qsort(matches->items, matches->count, sizeof(Match), compare_matches);
    bool claimed[MOST_OBJECTS] = {0};
    for (Match *match = matches->items; match < matches->items + matches->count; match++)
        match->box = boxes ? claim(boxes, claimed, match->centre) : -1;
    return matches;
}

size_t matches_past(const Matches *matches, float threshold) {
    size_t count = 0;
    while (matches && count < matches->count && matches->items[count].centre.logit > threshold)
        count++;
    return count;
}

/* Of one class, by the highest threshold that a centre passes. */
typedef struct {
    double objects, found[THRESHOLDS], right[THRESHOLDS];
} Histogram;

static void add_case(Histogram *classes, const BoxList *boxes, const Matches *matches) {
    for (int i = 0; i < (int)boxes->count; i++)
        classes[(int)BOXES_OF(boxes)[i].kind].objects++;
    for (size_t i = 0, count = matches_past(matches, -FURTHEST_THRESHOLD); i < count; i++) {
        Match match = matches->items[i];
        int step = (int)fmin(ceil(((double)match.centre.logit + FURTHEST_THRESHOLD) * STEPS_PER_LOGIT), THRESHOLDS) - 1;
        classes[match.centre.kind].found[step]++;
        classes[match.centre.kind].right[step] += match.box >= 0;
    }
}

static ClassThreshold best_of(const Histogram *class) {
    ClassThreshold best = {.f1 = NAN, .steady_f1 = NAN};
    double f1[THRESHOLDS], found = 0, right = 0;
    for (int step = THRESHOLDS; class->objects && step-- > 0;) {
        found += class->found[step];
        right += class->right[step];
        f1[step] = 2 * right / (found + class->objects);
    }
    for (int step = 0; class->objects && step < THRESHOLDS; step++) {
        double sum = 0, total = 0;
        for (int other = step - THRESHOLDS; other <= step + THRESHOLDS; other++) {
            double distance = (other - step) / (STEADYING_LOGITS * STEPS_PER_LOGIT),
                   weight = 1 / (1 + distance * distance);
            sum += other >= 0 && other < THRESHOLDS ? weight * f1[other] : 0;
            total += weight;
        }
        if (!step || sum / total > best.steady_f1)
            best = (ClassThreshold){.logit = sum > 0 ? (float)step / STEPS_PER_LOGIT - FURTHEST_THRESHOLD : 0,
                                    .f1 = f1[step],
                                    .steady_f1 = sum / total};
    }
    return best;
}

ClassThreshold *thresholds_choose(Cases cases) {
    size_t count = (size_t)task_answers(cases.task);
    Histogram *classes = calloc(count, sizeof *classes);
    ClassThreshold *chosen = classes ? calloc(count, sizeof *chosen) : NULL;
    for (size_t i = 0; chosen && i < cases.count; i++)
        add_case(classes, (const BoxList *)cases_targets(cases, i), cases.predictions[i].details);
    for (size_t kind = 0; chosen && kind < count; kind++)
        chosen[kind] = best_of(&classes[kind]);
    free(classes);
    return chosen;
}
