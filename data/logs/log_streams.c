#include "data/logs/logs.h"
#include "data/watch/streams.h"

#include <stdlib.h>

#define SUPPOSED_HERTZ 100.0

bool logs_make_streams(const Logs *logs, Collection *collection, Error *error) {
    double row_seconds = logs->step * logs->layout.time_seconds;
    if (!(row_seconds > 0))
        notify_warning(logs->options->notifier, WARNING_READING,
                       "the logs do not tell their rate, so an hour is counted at %g rows a second. Add a column such "
                       "as time_ms",
                       SUPPOSED_HERTZ);
    int rest = (int)((logs->window + logs->hop - 1) / logs->hop);
    Streams *streams = collection->streams = malloc(sizeof *streams);
    if (!streams)
        return fail_memory(error);
    *streams = (Streams){.hop_seconds = (double)logs->hop * (row_seconds > 0 ? row_seconds : 1 / SUPPOSED_HERTZ),
                         .rest = rest,
                         .tolerance = (rest + 1) / 2};
    const uint64_t *starts = (const uint64_t *)collection->starts.bytes;
    const ExampleOrigin *origins = (const ExampleOrigin *)collection->origins.items.bytes;
    if (collection->origins.items.failed)
        return fail_memory(error);
    for (size_t i = 0; i < collection_count(collection); i++) {
        Passage passage = {.start = starts[i],
                           .number = (int64_t)origins[i].number,
                           .windows = 1,
                           .continues = i && origins[i].text == origins[i - 1].text &&
                                        starts[i] == starts[i - 1] + logs->hop * logs->layout.channel_count};
        buffer_add(&streams->passages, &passage, sizeof passage);
    }
    return !streams->passages.failed || fail_memory(error);
}
