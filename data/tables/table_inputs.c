#include "data/tables/table_inputs.h"

#include "data/tables/encoder.h"

#include <stdlib.h>

static bool take_rows(InputReader *reader, const TableFile *file, Encoder *encoder, float *values, Error *error) {
    double *features = calloc(encoder->features + 1, sizeof *features);
    bool ok = features || fail_memory(error);
    for (size_t row = file->has_header; ok && row < file->sheet.row_count; row++) {
        ok = encoder_encode(encoder, (TableRow){.file = file, .row = row}, 0, features, error);
        if (ok)
            front_end_scale(reader->front_end, features, values);
        Origin origin = {.file = file->place.text, .row = (int64_t)(row - file->has_header), .start = -1};
        ok = ok && reader->take(reader->context, values, origin, error);
    }
    free(features);
    encoder_warn_of_unknown(encoder, file->place.text, reader->notifier);
    return ok;
}

bool table_read_inputs(InputReader *reader, Buffer *content, const char *place, float *values, Error *error) {
    const FrontEnd *front_end = reader->front_end;
    const json_t *names = json_object_get(front_end->description, "header");
    TableFile file = {.place = path_format("%s", place)};
    Encoder encoder;
    bool ok = encoder_open(&encoder, json_object_get(front_end->description, "columns"), json_array_size(names), error);
    Expected expected = {
        .names = names, .needed = encoder.needed, .label = (size_t)json_get_integer(front_end->description, "label")};
    ok = ok && (sheet_parse_readings(content, SHEET_TABLE, NULL, &file.sheet, error) || fail_at(error, "%s", place));
    repairs_tell_of(&file.sheet.repairs, place, reader->notifier);
    ok = ok && header_match(&file, expected, error) && take_rows(reader, &file, &encoder, values, error);
    table_file_free(&file);
    encoder_close(&encoder);
    return ok;
}
