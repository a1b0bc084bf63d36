/* An optimizer of one's own on the C API: hill climbing, with a candidate in flight for each worker.
 *
 *   cc optimizer.c $(pkg-config --cflags --libs nas) -o optimizer
 *   ./optimizer DATA FOLDER CANDIDATES [KEY=VALUE...] */
#include <nas/nas.h>

#include <stdio.h>
#include <stdlib.h>

enum { MOST_GENES = 64, RANDOM_STARTS = 20 };

typedef struct {
    double genes[MOST_GENES], cost;
} Candidate;

static double uniform(void) {
    return rand() / (RAND_MAX + 1.0);
}

/* Redraws one gene of the best so far, or at first all of them. */
static Candidate propose(const nas_space *space, const Candidate *best, long number) {
    Candidate next = *best;
    size_t count = nas_space_dimensions(space), changed = (size_t)(uniform() * (double)count);
    for (size_t i = 0; i < count; i++)
        if (number < RANDOM_STARTS || i == changed)
            next.genes[i] = uniform() * nas_space_upper(space);
    return next;
}

static int climb(nas_oracle *oracle, Candidate *candidates, long count, nas_error *error) {
    const nas_space *space = nas_oracle_space(oracle);
    Candidate best = {.cost = 1e300};
    for (long sent = 0, answered = 0; answered < count; answered++) {
        for (; sent < count && sent - answered < (long)nas_oracle_workers(oracle); sent++) {
            candidates[sent] = propose(space, &best, sent);
            if (nas_oracle_submit(oracle, (uint64_t)sent, candidates[sent].genes, error) != 0)
                return -1;
        }
        uint64_t id;
        double cost;
        if (nas_oracle_wait(oracle, -1, &id, &cost, error) != 1)
            return -1;
        candidates[id].cost = cost;
        if (cost < best.cost)
            best = candidates[id];
    }
    char *network = nas_space_decode(space, best.genes, error);
    if (!network)
        return -1;
    printf("{\"cost\": %.17g, \"network\": %s}\n", best.cost, network);
    free(network);
    return 0;
}

int main(int count, char **words) {
    long budget = count > 3 ? strtol(words[3], NULL, 10) : 0;
    Candidate *candidates = budget > 0 ? calloc((size_t)budget, sizeof *candidates) : NULL;
    nas_error error = {2, "usage: optimizer DATA FOLDER CANDIDATES [KEY=VALUE...]"};
    nas_oracle *oracle =
        candidates ? nas_oracle_open(words[1], words[2], NULL, (const char *const *)words + 4, &error) : NULL;
    int status = oracle && climb(oracle, candidates, budget, &error) == 0 ? 0 : error.status;
    if (status)
        fprintf(stderr, "%s\n", error.message);
    nas_oracle_close(oracle);
    free(candidates);
    return status;
}
