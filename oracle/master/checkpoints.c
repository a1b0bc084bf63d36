#include "oracle/master/checkpoints.h"

#include "run/cost.h"

#include <stdlib.h>

static const char *const kind_names[] = {
    [WORK_TRIAL] = "trial", [WORK_PROMOTION] = "promotion", [WORK_FINAL] = "final", NULL};

/* "trial-7", "promotion-7-2" or "final-7". */
static Path file_name(CheckpointName name) {
    Path rung = name.kind == WORK_PROMOTION ? path_format("-%d", name.rung) : (Path){{0}};
    return path_format("%s-%lld%s", kind_names[name.kind], (long long)name.trial, rung.text);
}

/* False for a file that is not ours. */
static bool parse_file_name(const char *text, CheckpointName *name) {
    int length = (int)strcspn(text, "-"), kind = text_find(kind_names, path_format("%.*s", length, text).text);
    if (kind < 0 || !text[length])
        return false;
    char *rest;
    *name = (CheckpointName){.kind = (WorkKind)kind, .trial = strtoll(text + length + 1, &rest, 10)};
    if (kind == WORK_PROMOTION && *rest)
        name->rung = (int)strtol(rest + 1, NULL, 10);
    return strcmp(text, file_name(*name).text) == 0;
}

static int compare_names(const void *left, const void *right) {
    const CheckpointName *a = left, *b = right;
    if (a->trial != b->trial)
        return a->trial < b->trial ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->rung > b->rung) - (a->rung < b->rung);
}

/* There are about as many as workers. */
static CheckpointName *find(const Checkpoints *checkpoints, CheckpointName name) {
    for (size_t i = 0; i < checkpoints->count; i++)
        if (compare_names(&checkpoints->names[i], &name) == 0)
            return &checkpoints->names[i];
    return NULL;
}

bool checkpoints_has(const Checkpoints *checkpoints, CheckpointName name) {
    return find(checkpoints, name) != NULL;
}

static bool note(Checkpoints *checkpoints, CheckpointName name) {
    if (checkpoints_has(checkpoints, name))
        return true;
    if (!array_reserve(&checkpoints->names, &checkpoints->capacity, checkpoints->count + 1, sizeof name))
        return false;
    checkpoints->names[checkpoints->count++] = name;
    return true;
}

typedef struct {
    Checkpoints *checkpoints;
    bool failed;
} Listing;

static void note_file(void *context, const char *text) {
    Listing *listing = context;
    CheckpointName name;
    if (parse_file_name(text, &name))
        listing->failed |= !note(listing->checkpoints, name);
}

bool checkpoints_open(Checkpoints *checkpoints, const char *folder, Lease *lease, const Farm *farm, Error *error) {
    *checkpoints = (Checkpoints){0};
    if (farm->site.settings.oracle.command)
        return true;
    *checkpoints = (Checkpoints){.folder = path_format("%s", folder), .lease = lease, .farm = farm};
    Listing listing = {.checkpoints = checkpoints};
    checkpoint_list(folder, note_file, &listing);
    if (checkpoints->count)
        qsort(checkpoints->names, checkpoints->count, sizeof(CheckpointName), compare_names);
    return !listing.failed || fail_memory(error);
}

void checkpoints_free(Checkpoints *checkpoints) {
    free(checkpoints->names);
    *checkpoints = (Checkpoints){0};
}

static bool read_latest(const Checkpoints *checkpoints, CheckpointName name, Checkpoint *checkpoint) {
    *checkpoint = (Checkpoint){0};
    return checkpoints_has(checkpoints, name) &&
           checkpoint_read(checkpoints->folder.text, file_name(name).text, checkpoint, checkpoints->farm->notifier);
}

json_t *checkpoints_order(const Checkpoints *checkpoints, const Work *work, Checkpoint *start) {
    *start = (Checkpoint){0};
    if (!checkpoints->farm || work->kind == WORK_TEST || work->kind == WORK_BASELINE)
        return NULL;
    read_latest(checkpoints, work_checkpoint(work), start);
    double seconds = checkpoints->farm->site.settings.oracle.checkpoint_seconds;
    return json_pack("{so}", "seconds", seconds > 0 ? json_real(seconds) : json_null());
}

bool checkpoints_store(Checkpoints *checkpoints, CheckpointName name, const Buffer *bytes, Error *error) {
    return (note(checkpoints, name) || fail_memory(error)) && lease_check(checkpoints->lease, error) &&
           checkpoint_write(checkpoints->folder.text, file_name(name).text, bytes, error);
}

json_t *checkpoints_header(const Checkpoints *checkpoints, CheckpointName name) {
    Checkpoint checkpoint;
    json_t *header = read_latest(checkpoints, name, &checkpoint) ? json_incref(checkpoint.header) : NULL;
    checkpoint_free(&checkpoint);
    return header;
}

void checkpoints_continue_plan(Checkpoints *checkpoints, CheckpointName name, Training *training, int *members) {
    json_auto_t *header = checkpoints_header(checkpoints, name);
    Training earlier;
    if (!header || !training_from_json(json_object_get(header, "training"), &earlier, &(Error){0}))
        return;
    bool timed = training->seconds >= 0, shortened = json_is_true(json_object_get(header, "hurried"));
    if (shortened && (!timed || training->seconds > CLEARLY_MORE_TIME * earlier.seconds)) {
        checkpoints_remove(checkpoints, name);
    } else if (timed) {
        training->seconds += json_get_number(header, "seconds");
        if (checkpoints->farm->site.settings.final.epochs == AUTOMATIC)
            training->epochs = earlier.epochs;
        if (checkpoints->farm->site.settings.final.steps == AUTOMATIC) {
            training->steps = earlier.steps;
            *members = (int)json_get_integer(json_object_get(header, "architecture"), "members");
        }
    }
}

void checkpoints_remove(Checkpoints *checkpoints, CheckpointName name) {
    CheckpointName *found = find(checkpoints, name);
    if (!found)
        return;
    /* A process that has lost the folder to another must leave that one's checkpoints alone. */
    if (lease_check(checkpoints->lease, &(Error){0}))
        checkpoint_remove(checkpoints->folder.text, file_name(name).text);
    memmove(found, found + 1, (size_t)(checkpoints->names + --checkpoints->count - found) * sizeof name);
}

void checkpoints_clear(Checkpoints *checkpoints) {
    while (checkpoints->count)
        checkpoints_remove(checkpoints, checkpoints->names[0]);
}
