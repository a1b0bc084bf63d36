#include "data/sources/decoding.h"

#include "base/machine.h"
#include "base/text.h"
#include "data/progress.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_FILES = 512, BATCH_BYTES = 64 << 20 };

typedef struct {
    const SourceFile *file;
    size_t index;
} Job;

static int compare_positions(const void *left, const void *right) {
    size_t a = ((const Job *)left)->file->position, b = ((const Job *)right)->file->position;
    return (a > b) - (a < b);
}

/* An archive's content has been read by now. False if memory ran out. */
static bool decode_one(Source *source, const Decoding *decoding, Job job, Buffer *content, char **failure) {
    Error error;
    bool ok = *failure || (progress_check(decoding->notifier, &error) &&
                           (source->kind == SOURCE_ARCHIVE ||
                            (decoding->maps ? source_map : source_read)(source, job.file, content, &error)) &&
                           (decoding->decode(decoding->context, job.index, content, &error) ||
                            fail_at(&error, "%s", source_place(source, job.file).text)));
    source_unmap(content);
    if (!ok && error.kind != ERROR_MEMORY)
        *failure = strdup(error.message);
    return ok || *failure;
}

/* An archive has one cursor, so one thread reads ahead for all. Returns the size of the batch. */
static size_t read_ahead(Source *source, const Job *jobs, size_t most, Buffer *contents, char **failures) {
    size_t count = 0;
    for (size_t bytes = 0; count < most && count < BATCH_FILES && bytes < BATCH_BYTES;
         bytes += contents[count++].size) {
        Error error;
        if (source->kind == SOURCE_ARCHIVE && !source_read(source, jobs[count].file, &contents[count], &error))
            failures[jobs[count].index] = strdup(error.message);
    }
    return count;
}

bool source_decode(Source *source, const Decoding *decoding, char **failures, Error *error) {
    size_t count = decoding->count;
    Job *jobs = calloc(count + 1, sizeof *jobs);
    if (!jobs)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        jobs[i] = (Job){.file = decoding->files[i], .index = i};
    qsort(jobs, count, sizeof *jobs, compare_positions);
    Buffer contents[BATCH_FILES] = {{0}};
    bool ok = true;
    int threads = machine_core_count();
    Progress progress = progress_start(decoding->notifier);
    for (size_t done = 0, broken = 0; ok && done < count && broken <= decoding->most_broken;) {
        size_t batch = read_ahead(source, jobs + done, count - done, contents, failures);
#pragma omp parallel for schedule(dynamic) num_threads(threads) reduction(&& : ok) reduction(+ : broken)
        for (size_t i = 0; i < batch; i++) {
            Job job = jobs[done + i];
            ok = decode_one(source, decoding, job, &contents[i], &failures[job.index]) && ok;
            broken += failures[job.index] != NULL;
        }
        done += batch;
        ok = (ok || fail_memory(error)) && progress_tell(decoding->notifier ? &progress : NULL, "decoding the files",
                                                         (double)done / (double)count, error);
    }
    free(jobs);
    return ok;
}
