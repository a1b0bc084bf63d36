/* The inside of the oracle, for the files that make it up. All others use oracle/oracle.h. */
#pragma once

#include "oracle/master/dispatch.h"
#include "oracle/master/ledger.h"
#include "oracle/oracle.h"
#include "run/slow_paths.h"

struct Oracle {
    Notifier notifier, users_notifier; /* the first passes all on to the second */
    json_t *early_warnings;            /* from before the journal was open */
    char *data_path;
    Farm farm;
    Space space;
    Ledger ledger;
    Dispatcher dispatcher;
    Steering steering;
    bool started, counts_utilization, keeps_time;
    bool refuses; /* a candidate was past `most_trials` */
    int64_t batches, last_new_proposal;
    double counted_at;
    Answer *answers;
    size_t first_answer, answer_end, answer_capacity;
    int64_t final_epoch;
    double final_share;
    Buffer last_failure;
    SlowPathTally slow_paths;
};

/* The `say` of the oracle's notifier. */
void oracle_say(void *oracle, WarningKind kind, const char *line);
/* Once it has started: the journal gets the early warnings, and the user those that only the journal has. */
bool oracle_join_warnings(Oracle *oracle, Error *error);

bool oracle_add_answer(Oracle *oracle, Answer answer, Error *error);
/* Takes in all that the workers have sent. While the run is `ending`, a failure may be the shutdown's doing, so it is
 * not believed. */
bool oracle_take_messages(Oracle *oracle, bool ending, Error *error);
