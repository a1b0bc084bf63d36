#include "data/sources/documents.h"

#include "base/unicode.h"

json_t *json_from_content(const Buffer *content, size_t most_bytes, Error *error) {
    if (content->size > most_bytes) {
        error_set(error, ERROR_INPUT, "it is larger than the limit of %s", label_bytes((double)most_bytes).text);
        return NULL;
    }
    Buffer text = {0};
    buffer_add(&text, buffer_text(content), content->size);
    json_error_t cause;
    bool is_text = text.failed ? fail_memory(error) : unicode_decode(&text, error);
    json_t *value = is_text ? json_loadb(buffer_text(&text), text.size, JSON_DECODE_INT_AS_REAL, &cause) : NULL;
    buffer_free(&text);
    if (is_text && !value)
        error_set(error, ERROR_INPUT, "line %d, column %d: %s", cause.line, cause.column, cause.text);
    return value;
}

#ifdef NAS_HAS_LIBCBOR
#include <cbor.h>

enum { MOST_DEPTH = 16 };

static void promise(void *total, uint64_t count) {
    *(double *)total += (double)count;
}

/* libcbor takes the memory for what a list's header promises, before it has seen any of that. */
static bool check_size(const Buffer *content, Error *error) {
    struct cbor_callbacks callbacks = cbor_empty_callbacks;
    callbacks.array_start = callbacks.map_start = promise;
    double promised = 0;
    struct cbor_decoder_result step = {.status = CBOR_DECODER_FINISHED};
    for (size_t at = 0, values = 0; at < content->size && step.status == CBOR_DECODER_FINISHED; at += step.read) {
        step = cbor_stream_decode((cbor_data)content->bytes + at, content->size - at, &callbacks, &promised);
        if (promised > (double)content->size)
            return fail(error, ERROR_INPUT,
                        "truncated or damaged: at byte %zu it promises more values than it has bytes", at);
        if (++values > MOST_CBOR_VALUES || promised > MOST_CBOR_VALUES)
            return fail(error, ERROR_INPUT, "it has more than the limit of %s values",
                        label_count(MOST_CBOR_VALUES).text);
    }
    return true;
}

static json_t *convert(const cbor_item_t *item, int depth) {
    json_t *value = NULL;
    if (depth < MOST_DEPTH && cbor_isa_array(item)) {
        value = json_array();
        for (size_t i = 0; i < cbor_array_size(item); i++)
            json_array_append_new(value, convert(cbor_array_handle(item)[i], depth + 1));
    } else if (depth < MOST_DEPTH && cbor_isa_map(item)) {
        value = json_object();
        for (size_t i = 0; i < cbor_map_size(item); i++) {
            json_auto_t *key = convert(cbor_map_handle(item)[i].key, depth + 1);
            json_object_set_new(value, json_string_value(key), convert(cbor_map_handle(item)[i].value, depth + 1));
        }
    } else if (cbor_isa_string(item) && cbor_string_is_definite(item)) {
        value = json_stringn(cbor_string_length(item) ? (const char *)cbor_string_handle(item) : "",
                             cbor_string_length(item));
    } else if (cbor_is_int(item)) {
        value = json_real(cbor_isa_negint(item) ? -1 - (double)cbor_get_int(item) : (double)cbor_get_int(item));
    } else if (cbor_is_float(item)) {
        value = json_real(cbor_float_get_float(item));
    }
    return value ? value : json_null();
}

json_t *json_from_cbor(const Buffer *content, Error *error) {
    if (!check_size(content, error))
        return NULL;
    struct cbor_load_result result;
    cbor_item_t *item = cbor_load((cbor_data)buffer_text(content), content->size, &result);
    if (!item) {
        error_set(error, ERROR_INPUT, "the CBOR is truncated or damaged at byte %zu",
                  content->size ? result.error.position : 0);
        return NULL;
    }
    json_t *value = convert(item, 0);
    cbor_decref(&item);
    return value;
}
#else
json_t *json_from_cbor(const Buffer *content, Error *error) {
    (void)content;
    error_set(error, ERROR_INPUT, "CBOR, and this build was made without libcbor");
    return NULL;
}
#endif
