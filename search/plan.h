/* Who trains what, and for how long. A plan is a pure function of the situation, and is made anew as that changes.
 *
 * A run searches until `search_end`. Then the smaller models, the baselines and the finalists are queued in that order,
 * and all finalists end at the same moment. The rules:
 *
 *  1. Time is kept for the final training of the leader or the safe design, whichever is slower.
 *  2. A finalist gets the fewest devices on which it can finish its epochs. The other devices get more finalists.
 *  3. The baselines and the smaller models get small shares, and the latter also what the finalist can spare.
 *  4. The search gets the rest, and at least a share that shrinks as the finalist starves.
 *
 * Where the trials pool their folds there is one finalist, which gets what search/pooled.h says it can use. */
#pragma once

#include "search/situation.h"

/* Its seconds are UNSET without a time limit, unless something else is said. */
typedef struct {
    double search_end;       /* in seconds into the run; INFINITY without a time limit */
    double trial_seconds;    /* the most for a new trial */
    double baseline_seconds; /* of the clock, for all of them together; never UNSET */
    int finalists, members;  /* `final.candidates` and `final.group`, also where they are "auto" */
    /* The rest need a leader. */
    double smaller_seconds; /* of the clock, for all smaller models together */
    double final_seconds;   /* from now until the finalists have to end */
    double spare_seconds;   /* of those, what others may take; negative in a late run, INFINITY without a limit */
    double final_epochs;    /* that the winner can count on in the time that is kept; INFINITY without a time limit */
} Plan;

Plan plan_make(const Situation *situation);

/* The seconds for each of `count` trainings, if the workers have `seconds` for all of them. */
double plan_seconds_each(const Situation *situation, double seconds, size_t count);
/* For the finalist at this place, from 0, among `count` that are queued now. */
Allotment plan_allotment(const Situation *situation, const Plan *plan, size_t place, size_t count);
/* The final training of a trial that gets these `seconds`, which may be UNSET. A smaller model has a zeroed allotment.
 */
FinalRequest plan_final(const Situation *situation, const Trial *trial, double seconds, Allotment allotment);
