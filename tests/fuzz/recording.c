/* One sound's header and samples, without the cost of a data set. */
#include "data/sound/recording.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Buffer content = {.bytes = (char *)bytes, .size = size};
    RecordingInfo info;
    Recording recording = {0};
    if (recording_inspect(&content, &info, &(Error){0}) &&
        recording_decode(&content, info.rate, 1, &recording, &(Error){0}))
        insist(recording.count > 0);
    free(recording.samples);
    return 0;
}
