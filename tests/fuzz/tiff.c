/* The kinds of TIFF whose samples we place ourselves. */
#include "data/pictures/picture.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Picture picture = {0};
    if (tiff_decode(bytes, size, (SampleRange){0}, &picture, &(int){0}, &(Error){0}))
        insist(picture.pixels && picture.samples.least <= picture.samples.most);
    free(picture.pixels);
    return 0;
}
