/* The first frame of an animated WebP. GraphicsMagick reads only still ones. */
#include "data/pictures/picture.h"

#include <string.h>

bool webp_is_animated(const uint8_t *bytes, size_t size) {
    enum { FLAGS_AT = 20, ANIMATED = 2 };
    return size > FLAGS_AT && memcmp(bytes + 8, "WEBPVP8X", 8) == 0 && bytes[FLAGS_AT] & ANIMATED;
}

#ifdef NAS_HAS_LIBWEBPDEMUX
#include <webp/demux.h>

static bool refuse(Error *error) {
    return fail(error, ERROR_INPUT, "the animated WebP file is truncated or damaged");
}

/* The size is checked first, since the decoder takes the memory for it at once. */
bool webp_decode(const void *bytes, size_t size, Picture *picture, int *orientation, Error *error) {
    *orientation = 1;
    WebPData data = {.bytes = bytes, .size = size};
    WebPDemuxer *chunks = WebPDemux(&data);
    bool ok = chunks ? picture_allocate(picture, WebPDemuxGetI(chunks, WEBP_FF_CANVAS_HEIGHT),
                                        WebPDemuxGetI(chunks, WEBP_FF_CANVAS_WIDTH), 4, error)
                     : refuse(error);
    WebPDemuxDelete(chunks);
    WebPAnimDecoder *decoder = ok ? WebPAnimDecoderNew(&data, NULL) : NULL;
    uint8_t *frame = NULL;
    ok = ok && ((decoder && WebPAnimDecoderGetNext(decoder, &frame, &(int){0})) || refuse(error));
    if (ok)
        memcpy(picture->pixels, frame, (size_t)shape_size(picture->shape));
    WebPAnimDecoderDelete(decoder);
    return ok;
}
#else
bool webp_decode(const void *bytes, size_t size, Picture *picture, int *orientation, Error *error) {
    (void)bytes, (void)size, (void)picture, (void)orientation;
    return fail(error, ERROR_INPUT, "an animated WebP picture, and this build was made without libwebp");
}
#endif
