/* Reads a data set of picture files. */
#include "base/numbers.h"
#include "data/pictures/picture_files.h"
#include "data/repairs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Pictures of one size stay as they are up to the first area. Others get at most the second. */
enum { LARGEST_KEPT_AREA = 96 * 96, DEFAULT_AREA = 64 * 64, SAMPLED = 64, MOST_ENLARGED = 5000 };
/* Samples that fill less of a usual range have a unit of their own, such as degrees. */
#define LEAST_FILLED 0.25

static bool recognizes(const Source *source) {
    return labelled_recognizes(source, &picture_kind);
}

bool pictures_sample(const Labelling *labelling, PictureSample *medians, Error *error) {
    const LabelledFiles *files = labelling->files;
    const SourceFile *sample[SAMPLED];
    char *failures[SAMPLED] = {0};
    Picture found[SAMPLED];
    size_t size = files->count < SAMPLED ? files->count : SAMPLED, count = 0;
    for (size_t i = 0; i < size; i++)
        sample[i] = files->items[i * files->count / size].file;
    Decoding decoding = {.files = sample,
                         .count = size,
                         .decode = picture_file_decode,
                         .context = &(PictureTarget){.found = found},
                         .most_broken = size};
    bool ok = source_decode(labelling->source, &decoding, failures, error), grey = true;
    double areas[SAMPLED] = {1}, ratios[SAMPLED] = {1};
    for (size_t i = 0; i < size; i++) {
        if (ok && !failures[i]) {
            grey &= found[i].shape.channels == 1;
            areas[count] = (double)found[i].shape.height * found[i].shape.width;
            ratios[count++] = (double)found[i].shape.height / found[i].shape.width;
        }
        free(failures[i]);
    }
    numbers_sort(areas, count);
    numbers_sort(ratios, count);
    *medians = (PictureSample){.area = areas[count / 2],
                               .ratio = ratios[count / 2],
                               .grey = grey,
                               .alike = !count || (areas[0] == areas[count - 1] && ratios[0] == ratios[count - 1])};
    return ok;
}

/* A sample's proportions, and its area if that is small. A size that is given may only grow. */
static bool choose_size(const Labelling *labelling, Shape *shape, Error *error) {
    PictureSample sample;
    bool ok = pictures_sample(labelling, &sample, error);
    double area = sample.area, ratio = sample.ratio;
    if (shape->height) {
        Shape larger = {.height = shape->height * 4 / 3, .width = shape->width * 4 / 3, .channels = shape->channels};
        *shape =
            labelling->files->count <= MOST_ENLARGED && area >= (double)larger.height * larger.width ? larger : *shape;
        return ok;
    }
    area = sample.alike && area <= LARGEST_KEPT_AREA ? area : fmin(area, DEFAULT_AREA);
    shape->height = (int)fmax(round(sqrt(area * ratio)), 1);
    shape->width = (int)fmax(round(sqrt(area / ratio)), 1);
    return ok;
}

/* Closes the gaps that broken pictures left, and drops the colour if none had any. */
static void compact(LabelledFiles *files, const Picture *found, const DataOptions *options, Collection *collection) {
    size_t kept = 0, resized = 0, bytes = (size_t)shape_size(collection->examples.shape);
    bool grey = !options->channels;
    RepairTally tally = {0};
    for (size_t i = 0; i < files->count; i++) {
        if (!files->items[i].label)
            continue;
        repairs_count(&tally, &(Repairs){.counts[REPAIR_UNUSED_ALPHA] = found[i].has_unused_alpha},
                      files->items[i].file->name);
        grey &= found[i].shape.channels == 1;
        resized += found[i].shape.height != collection->examples.shape.height ||
                   found[i].shape.width != collection->examples.shape.width;
        memmove(collection->values.bytes + kept++ * bytes, collection->values.bytes + i * bytes, bytes);
    }
    labelled_compact(files);
    repairs_tell(&tally, options->notifier);
    for (size_t i = 0; grey && i < kept * bytes / 3; i++)
        collection->values.bytes[i] = collection->values.bytes[3 * i];
    collection->examples.shape.channels = grey ? 1 : collection->examples.shape.channels;
    buffer_commit(&collection->values, kept * (size_t)shape_size(collection->examples.shape));
    if (resized)
        notify(options->notifier, "data: %s pictures are resized to %dx%d (data.size)",
               label_count((int64_t)resized).text, collection->examples.shape.height, collection->examples.shape.width);
}

/* Only all files together tell what is black and white in floats. Nearly all sets have the range that each file took.
 */
static bool share_range(const Labelling *labelling, PictureTarget *target, Collection *collection, Error *error) {
    const Picture *end = target->found + labelling->files->count;
    SampleRange all = {.least = INFINITY, .most = -INFINITY};
    for (const Picture *picture = target->found; picture < end; picture++)
        if (picture->samples.least || picture->samples.most)
            all = (SampleRange){fmin(all.least, picture->samples.least), fmax(all.most, picture->samples.most)};
    bool differs = false;
    if (all.least < all.most && !labelling->options->front_end) {
        target->range = sample_range_widen(all, LEAST_FILLED);
        notify(labelling->notifier, "data: in all pictures of floats or wide integers, %g is black and %g white",
               target->range.least, target->range.most);
        for (const Picture *picture = target->found; picture < end; picture++) {
            SampleRange own = sample_range_widen(picture->samples, 0);
            differs |= own.least != target->range.least || own.most != target->range.most;
        }
    }
    if (target->range.least < target->range.most)
        collection->recipe = json_pack("{s[ff]}", "sample_range", target->range.least, target->range.most);
    Labelling again = *labelling;
    again.notifier = &(Notifier){.interrupted = labelling->notifier->interrupted};
    return !differs || labelled_decode(&again, picture_file_decode, target, error);
}

bool pictures_decode(const Labelling *labelling, Collection *collection, Picture *by_file, Error *error) {
    size_t count = labelling->files->count;
    if (!collection_check_size(collection, count, error))
        return fail_at(error, "%s needs a smaller data.size", labelling->source->path.text);
    PictureTarget target = {.shape = collection->examples.shape,
                            .pixels = (uint8_t *)buffer_reserve(&collection->values,
                                                                count * (size_t)shape_size(collection->examples.shape)),
                            .range = picture_stored_range(labelling->options->front_end),
                            .found = calloc(count, sizeof(Picture))};
    bool ok = target.pixels && target.found ? labelled_decode(labelling, picture_file_decode, &target, error) &&
                                                  share_range(labelling, &target, collection, error)
                                            : fail_memory(error);
    for (size_t i = 0; ok && by_file && i < count; i++)
        by_file[labelling->files->items[i].file - labelling->source->files] = target.found[i];
    if (ok)
        compact(labelling->files, target.found, labelling->options, collection);
    free(target.found);
    return ok;
}

static bool read_pictures(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    LabelledFiles files = {0};
    Labelling labelling = {
        .source = source, .kind = &picture_kind, .options = options, .notifier = options->notifier, .files = &files};
    collection->examples.shape = (Shape){
        .height = options->height, .width = options->width, .channels = options->channels ? options->channels : 3};
    collection->is_sized = true;
    bool ok =
        labelled_find(&labelling, error) &&
        ((options->height && !options->may_enlarge) || choose_size(&labelling, &collection->examples.shape, error)) &&
        pictures_decode(&labelling, collection, NULL, error) && labelled_group(&labelling, error) &&
        labelled_collect(&files, collection, error);
    labelled_free(&files);
    return ok;
}

const Reader picture_reader = {.name = "pictures", .recognizes = recognizes, .read = read_pictures};
