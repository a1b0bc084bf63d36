/* The first byte chooses a format of boxes, and the rest is one of its files beside six pictures. */
#include "tests/fuzz/loading.h"

#include <string.h>

static const struct {
    const char *folder, *fuzzed, *plain, *text;
} layouts[] = {
    {"voc", "1.xml", "2.xml",
     "<annotation><object><name>a</name><bndbox><xmin>0</xmin><ymin>0</ymin><xmax>1</xmax><ymax>1</ymax></bndbox></"
     "object></annotation>"},
    {"yolo", "1.txt", "data.yaml", "names: [a, b]"},
    {"yaml", "data.yaml", "1.txt", "0 0.5 0.5 0.5 0.5"},
    {"coco", "train.json", "notes.txt", ""},
    {"studio", "bounding_boxes.labels", "notes.txt", ""},
    {"info", "info.labels", "notes.txt", ""},
    {"split", "test.txt", "1.txt", "0 0.5 0.5 0.5 0.5"},
};

static void check_boxes(const Dataset *data) {
    for (size_t row = 0; row < data->count; row++) {
        const BoxList *list = (const BoxList *)(data->targets + row * task_target_size(&data->task));
        insist(list->count <= (float)data->task.most_objects);
        for (const Box *box = BOXES_OF(list); box < BOXES_OF(list) + (int)list->count; box++)
            insist(box->kind >= 0 && box->kind < (float)task_answers(&data->task) && box->x >= 0 && box->x <= 1 &&
                   box->y >= 0 && box->y <= 1 && box->width > 0 && box->width <= 1 && box->height > 0 &&
                   box->height <= list->tallest && (box == BOXES_OF(list) || box[-1].y <= box->y));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size)
        return 0;
    size_t chosen = bytes[0] % COUNT_OF(layouts);
    Path name = path_join("boxes", layouts[chosen].folder);
    for (int i = 1; i <= 6; i++) {
        Path picture = path_format("P5 2 2 255 x%dyz", i);
        fuzz_file(name.text, path_format("%d.pgm", i).text, picture.text, strlen(picture.text));
    }
    fuzz_file(name.text, layouts[chosen].plain, layouts[chosen].text, strlen(layouts[chosen].text));
    Path folder = fuzz_file(name.text, layouts[chosen].fuzzed, bytes + 1, size - 1);
    DataOptions options = {.head = HEAD_OBJECTS, .split = {.validation = 0.2, .seed = 1}, .notifier = &(Notifier){0}};
    Dataset data;
    if (data_load(folder.text, &options, &data, &(Error){0})) {
        check_boxes(&data);
        dataset_free(&data);
    }
    return 0;
}
