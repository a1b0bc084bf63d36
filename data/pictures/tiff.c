/* TIFF in floats, in signed or 32-bit integers, or in CIELAB, through libtiff. GraphicsMagick takes the whole range of
 * the type for black to white, and CIELAB for RGB. It reads the other kinds. */
#include "data/pictures/picture.h"

#include <math.h>

SampleRange sample_range_widen(SampleRange found, double least_filled) {
    static const double whites[] = {1, 255, 65535, 0x1p31, 0x1p32};
    /* A filter may overshoot a little. */
    for (size_t i = 0; i < COUNT_OF(whites); i++)
        if (found.least >= -0.1 * whites[i] && found.most <= 1.1 * whites[i] &&
            found.most - found.least >= least_filled * whites[i])
            return (SampleRange){.most = whites[i]};
    return found;
}

#ifdef NAS_HAS_LIBTIFF
#include "base/files.h"

#include <stdlib.h>
#include <tiffio.h>
#include <unistd.h>

/* The samples lie in blocks, which are strips or tiles, and have all colours or a plane of one. */
typedef struct {
    TIFF *file;
    uint32_t width, height, block_width, block_height;
    uint16_t format, bits, samples, planes, colours, photometric, orientation;
} Tiff;

static int keep_quiet(TIFF *file, void *context, const char *module, const char *format, va_list values) {
    (void)file, (void)context, (void)module, (void)format, (void)values;
    return 1;
}

static bool refuse(Error *error) {
    return fail(error, ERROR_INPUT, "the TIFF file is truncated, damaged or of a rare kind");
}

static void read_tags(Tiff *tiff) {
    uint16_t planar = PLANARCONFIG_CONTIG;
    TIFFGetField(tiff->file, TIFFTAG_IMAGEWIDTH, &tiff->width);
    TIFFGetField(tiff->file, TIFFTAG_IMAGELENGTH, &tiff->height);
    TIFFGetField(tiff->file, TIFFTAG_PHOTOMETRIC, &tiff->photometric);
    TIFFGetFieldDefaulted(tiff->file, TIFFTAG_SAMPLEFORMAT, &tiff->format);
    TIFFGetFieldDefaulted(tiff->file, TIFFTAG_BITSPERSAMPLE, &tiff->bits);
    TIFFGetFieldDefaulted(tiff->file, TIFFTAG_SAMPLESPERPIXEL, &tiff->samples);
    TIFFGetFieldDefaulted(tiff->file, TIFFTAG_PLANARCONFIG, &planar);
    TIFFGetFieldDefaulted(tiff->file, TIFFTAG_ORIENTATION, &tiff->orientation);
    TIFFGetFieldDefaulted(tiff->file, TIFFTAG_ROWSPERSTRIP, &tiff->block_height);
    tiff->block_width = tiff->width;
    tiff->block_height = tiff->block_height < tiff->height ? tiff->block_height : tiff->height;
    TIFFGetField(tiff->file, TIFFTAG_TILEWIDTH, &tiff->block_width);
    TIFFGetField(tiff->file, TIFFTAG_TILELENGTH, &tiff->block_height);
    tiff->planes = planar == PLANARCONFIG_SEPARATE ? tiff->samples : 1;
    tiff->colours = tiff->samples < 3 ? 1 : 3;
}

static bool is_lab(const Tiff *tiff) {
    return tiff->photometric == PHOTOMETRIC_CIELAB && tiff->colours == 3 && (tiff->bits == 8 || tiff->bits == 16);
}

static bool has_own_range(const Tiff *tiff) {
    bool is_whole = tiff->format == SAMPLEFORMAT_INT || tiff->format == SAMPLEFORMAT_UINT;
    return tiff->photometric <= PHOTOMETRIC_RGB &&
           ((tiff->format == SAMPLEFORMAT_IEEEFP && (tiff->bits == 32 || tiff->bits == 64)) ||
            (is_whole && tiff->bits == 32) || (tiff->format == SAMPLEFORMAT_INT && tiff->bits == 16));
}

static float sample_at(const Tiff *tiff, const void *block, size_t at) {
    if (is_lab(tiff))
        return tiff->bits == 8 ? (float)((const uint8_t *)block)[at] : (float)((const uint16_t *)block)[at];
    if (tiff->format == SAMPLEFORMAT_IEEEFP)
        return tiff->bits == 32 ? ((const float *)block)[at] : (float)((const double *)block)[at];
    if (tiff->format == SAMPLEFORMAT_INT)
        return tiff->bits == 32 ? (float)((const int32_t *)block)[at] : (float)((const int16_t *)block)[at];
    return (float)((const uint32_t *)block)[at];
}

static bool read_block(const Tiff *tiff, uint32_t left, uint32_t top, uint16_t plane, void *block, float *values) {
    TIFF *file = tiff->file;
    if ((TIFFIsTiled(file) ? TIFFReadTile(file, block, left, top, 0, plane)
                           : TIFFReadEncodedStrip(file, TIFFComputeStrip(file, top, plane), block, -1)) < 0)
        return false;
    size_t held = tiff->samples / tiff->planes;
    for (size_t y = 0; y < tiff->block_height && top + y < tiff->height; y++)
        for (size_t x = 0; x < tiff->block_width && left + x < tiff->width; x++)
            for (size_t i = 0; i < held && plane + i < tiff->colours; i++)
                values[((top + y) * tiff->width + left + x) * tiff->colours + plane + i] =
                    sample_at(tiff, block, (y * tiff->block_width + x) * held + i);
    return true;
}

static bool read_samples(const Tiff *tiff, float *values, Error *error) {
    double samples = (double)tiff->block_width * tiff->block_height * tiff->samples;
    if (samples < 1 || samples > 4.0 * MOST_PICTURE_PIXELS)
        return refuse(error);
    void *block = calloc((size_t)samples, tiff->bits / 8);
    bool ok = block || fail_memory(error);
    for (uint16_t plane = 0; plane < tiff->planes && plane < tiff->colours; plane++)
        for (uint32_t top = 0; ok && top < tiff->height; top += tiff->block_height)
            for (uint32_t left = 0; ok && left < tiff->width; left += tiff->block_width)
                ok = read_block(tiff, left, top, plane, block, values) || refuse(error);
    free(block);
    return ok;
}

/* What is no number is black. */
static void to_bytes(const Tiff *tiff, const float *values, SampleRange wanted, Picture *picture) {
    size_t count = (size_t)shape_size(picture->shape);
    SampleRange found = {.least = INFINITY, .most = -INFINITY};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            found = (SampleRange){.least = fmin(found.least, values[i]), .most = fmax(found.most, values[i])};
    picture->samples = found.least <= found.most ? found : (SampleRange){0};
    SampleRange range = wanted.most > wanted.least ? wanted : sample_range_widen(picture->samples, 0);
    for (size_t i = 0; i < count; i++) {
        double level = fmin(fmax(round(255 * (values[i] - range.least) / (range.most - range.least)), 0), 255);
        picture->pixels[i] = (uint8_t)(tiff->photometric == PHOTOMETRIC_MINISWHITE ? 255 - level : level);
    }
}

/* Under the daylight D50 that TIFF assumes, to sRGB. */
static void from_lab(const Tiff *tiff, const float *lab, uint8_t *rgb) {
    static const double white[] = {0.96422, 1, 0.82521}, to_rgb[][3] = {{3.13386, -1.61687, -0.49061},
                                                                        {-0.97877, 1.91614, 0.03345},
                                                                        {0.07195, -0.22899, 1.40524}};
    double levels = exp2(tiff->bits), y = (100 * lab[0] / (levels - 1) + 16) / 116, xyz[] = {y, y, y};
    for (size_t i = 1; i < 3; i++)
        xyz[2 * i - 2] += (lab[i] < levels / 2 ? lab[i] : lab[i] - levels) * 256 / levels / (i == 1 ? 500 : -200);
    for (size_t i = 0; i < 3; i++)
        xyz[i] = white[i] * (xyz[i] > 6.0 / 29 ? xyz[i] * xyz[i] * xyz[i] : (116 * xyz[i] - 16) * 27 / 24389);
    for (size_t i = 0; i < 3; i++) {
        double light = fmin(fmax(to_rgb[i][0] * xyz[0] + to_rgb[i][1] * xyz[1] + to_rgb[i][2] * xyz[2], 0), 1);
        rgb[i] = (uint8_t)round(255 * (light > 0.0031308 ? 1.055 * pow(light, 1 / 2.4) - 0.055 : 12.92 * light));
    }
}

static bool decode_samples(const Tiff *tiff, SampleRange range, Picture *picture, Error *error) {
    if (!picture_allocate(picture, tiff->height, tiff->width, tiff->colours, error))
        return false;
    size_t count = (size_t)shape_size(picture->shape);
    float *values = calloc(count + 1, sizeof *values);
    bool ok = values ? read_samples(tiff, values, error) : fail_memory(error);
    for (size_t i = 0; ok && is_lab(tiff) && i < count; i += 3)
        from_lab(tiff, values + i, picture->pixels + i);
    if (ok && !is_lab(tiff))
        to_bytes(tiff, values, range, picture);
    free(values);
    return ok;
}

bool tiff_decode(const void *bytes, size_t size, SampleRange range, Picture *picture, int *orientation, Error *error) {
    int descriptor;
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    bool ok = memory_file_create(&(Buffer){.bytes = (char *)bytes, .size = size}, &descriptor, error) &&
              ((options && lseek(descriptor, 0, SEEK_SET) == 0) || fail_memory(error));
    Tiff tiff = {.photometric = PHOTOMETRIC_MINISBLACK};
    if (ok) {
        TIFFOpenOptionsSetErrorHandlerExtR(options, keep_quiet, NULL);
        TIFFOpenOptionsSetWarningHandlerExtR(options, keep_quiet, NULL);
        TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)8 * MOST_PICTURE_PIXELS);
        ok = (tiff.file = TIFFFdOpenExt(descriptor, "picture", "r", options)) || refuse(error);
    }
    TIFFOpenOptionsFree(options);
    if (ok) {
        read_tags(&tiff);
        *orientation = tiff.orientation;
        ok = is_lab(&tiff) || has_own_range(&tiff) ? decode_samples(&tiff, range, picture, error)
                                                   : magick_decode(bytes, size, picture, orientation, error);
        TIFFCleanup(tiff.file);
    }
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}
#else
bool tiff_decode(const void *bytes, size_t size, SampleRange range, Picture *picture, int *orientation, Error *error) {
    (void)bytes, (void)size, (void)range, (void)picture, (void)orientation;
    return fail(error, ERROR_INPUT, "a TIFF picture, and this build was made without libtiff");
}
#endif
