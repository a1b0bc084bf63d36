/* Repeated measurements of one thing lie far closer to each other than to anything else. */
#include "data/splits/groups.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_MEMBERS = 32, TRIED = 64, LEAST_CONTINUOUS = 4, MOST_COMPARED = 30000 };
/* The squared distance to the first stranger, over that to the last member. In four dimensions chance gives one in 81.
 */
#define LEAST_GAP 9

typedef float Sketch[MOST_SKETCHED];

typedef struct {
    float distance;
    uint32_t row;
} Neighbour;

/* The first example of the row's cluster, which may be itself. Equal examples alone make none. */
static uint32_t first_of_cluster(const Sketch *sketches, size_t count, uint32_t row, bool *clustered) {
    Neighbour nearest[MOST_MEMBERS + 1];
    size_t found = 0, members = 0;
    for (uint32_t other = 0; other < count; other++) {
        float distance = sketch_squared_distance(sketches[row], sketches[other]);
        if (other == row || (found == MOST_MEMBERS && distance >= nearest[found - 1].distance))
            continue;
        size_t at = found;
        for (; at && nearest[at - 1].distance > distance; at--)
            nearest[at] = nearest[at - 1];
        nearest[at] = (Neighbour){.distance = distance, .row = other};
        found += found < MOST_MEMBERS;
    }
    for (size_t i = 1; i < found; i++)
        if (nearest[i - 1].distance > 0 && nearest[i].distance > LEAST_GAP * nearest[i - 1].distance)
            members = i;
    *clustered = members > 0;
    for (size_t i = 0; i < members; i++)
        row = nearest[i].row < row ? nearest[i].row : row;
    return row;
}

static bool offer_all(const GroupSearch *search, const Sketch *sketches, size_t count) {
    Links links;
    uint64_t *keys = calloc(count, sizeof *keys);
    bool ok = links_start(&links, count) && keys;
#pragma omp parallel for schedule(static) if (count > 4000)
    for (size_t row = 0; row < (ok ? count : 0); row++)
        links.parents[row] = first_of_cluster(sketches, count, (uint32_t)row, &(bool){false});
    for (uint32_t row = 0; ok && row < count; row++)
        keys[row] = links_root(&links, row);
    ok = ok && groups_offer(search, &(GroupClue){.kind = CLUE_CLUSTER}, keys, "hardly differ within themselves");
    links_free(&links);
    free(keys);
    return ok;
}

bool groups_offer_clusters(const GroupSearch *search) {
    const Sketcher *sketcher = search->sketcher;
    size_t count = sketcher->examples->count, clustered = 0;
    if (sketcher->continuous < LEAST_CONTINUOUS || count > MOST_COMPARED)
        return true;
    Sketch *sketches = calloc(count, sizeof *sketches);
    if (!sketches)
        return false;
    for (size_t row = 0; row < count; row++)
        sketch_of(sketcher, row, sketches[row]);
    for (size_t i = 0; i < TRIED; i++) {
        bool found;
        first_of_cluster((const Sketch *)sketches, count, (uint32_t)(i * count / TRIED), &found);
        clustered += found;
    }
    bool ok = 2 * clustered < TRIED || offer_all(search, (const Sketch *)sketches, count);
    free(sketches);
    return ok;
}
