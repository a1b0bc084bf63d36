#include "data/sound/header.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A program that wrote to a pipe could not know the length, and put about the largest in the header. */
#define UNKNOWN_SIZE 0x7f000000u
/* Fewer bytes than the first after the sound are padding. A closing chunk is sought among the second. */
enum { LEAST_LOST_BYTES = 16, CLOSING_BYTES = 4096 };

/* A format of chunks, each with a name and a size. */
typedef struct {
    const char *magic, *sound_chunk;
    size_t first_chunk, name_bytes, size_bytes, alignment;
    bool big_endian, counts_head;
} Container;

static const Container containers[] = {
    {"RIFF", "data", 12, 4, 4, 2, false, false}, {"RIFX", "data", 12, 4, 4, 2, true, false},
    {"RF64", "data", 12, 4, 4, 2, false, false}, {"FORM", "SSND", 12, 4, 4, 2, true, false},
    {"riff", "data", 40, 16, 8, 8, false, true}, {"caff", "data", 8, 4, 8, 1, true, false}};

/* Where a header keeps a size, which counts the bytes from `origin`. Zeroed for none. */
typedef struct {
    size_t at, bytes, origin;
    bool big_endian;
} SizeField;

typedef struct {
    const Container *container; /* NULL for a format without chunks */
    SizeField of_sound, of_file;
    size_t start, format_at; /* of the sound, and of a WAV's format */
} Header;

static uint64_t number_at(const SoundBytes *sound, size_t at, size_t bytes, bool big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; i < bytes && at + bytes <= sound->size; i++)
        number = number << 8 | sound->bytes[at + (big_endian ? i : bytes - 1 - i)];
    return number;
}

static uint64_t size_in(const SoundBytes *sound, SizeField field) {
    return number_at(sound, field.at, field.bytes, field.big_endian);
}

static bool has_text(const SoundBytes *sound, size_t at, const char *text) {
    return at + strlen(text) <= sound->size && memcmp(sound->bytes + at, text, strlen(text)) == 0;
}

/* NULL if memory runs out. */
static unsigned char *writable(SoundBytes *sound) {
    if (!sound->mended.size)
        buffer_add(&sound->mended, sound->bytes, sound->size);
    if (sound->mended.failed)
        return NULL;
    sound->bytes = (unsigned char *)sound->mended.bytes;
    return (unsigned char *)sound->mended.bytes;
}

static void set_end(SoundBytes *sound, SizeField field, size_t end) {
    unsigned char *bytes = writable(sound);
    for (size_t i = 0; bytes && i < field.bytes && field.at + field.bytes <= sound->size; i++)
        bytes[field.at + (field.big_endian ? field.bytes - 1 - i : i)] = (unsigned char)((end - field.origin) >> 8 * i);
}

/* Such a tag belongs before an MP3's frames, and not before a header that starts with a name. */
static void skip_tags(SoundBytes *sound, Repairs *repairs) {
    enum { HEAD = 10, HAS_FOOTER = 0x10 };
    size_t at = 0;
    while (has_text(sound, at, "ID3") && at + HEAD < sound->size) {
        const unsigned char *tag = sound->bytes + at;
        at += HEAD + (tag[5] & HAS_FOOTER ? HEAD : 0) + (size_t)(tag[6] << 21 | tag[7] << 14 | tag[8] << 7 | tag[9]);
    }
    while (at && at < sound->size && !sound->bytes[at])
        at++;
    if (at && at < sound->size && isalpha(sound->bytes[at])) {
        sound->bytes += at;
        sound->size -= at;
        repairs->counts[REPAIR_SOUND_TAG] = 1;
    }
}

static SizeField chunk_at(const Container *container, size_t at) {
    return (SizeField){.at = at + container->name_bytes,
                       .bytes = container->size_bytes,
                       .origin = at + (container->counts_head ? 0 : container->name_bytes + container->size_bytes),
                       .big_endian = container->big_endian};
}

static Header walk_chunks(const SoundBytes *sound, const Container *container) {
    Header header = {.container = container,
                     .of_file = has_text(sound, 0, "caff") ? (SizeField){0} : chunk_at(container, 0)};
    size_t head = container->name_bytes + container->size_bytes, alignment = container->alignment, wide_sizes = 0;
    for (size_t at = container->first_chunk; at + head <= sound->size;) {
        SizeField field = chunk_at(container, at);
        uint64_t size = size_in(sound, field);
        if (has_text(sound, at, container->sound_chunk)) {
            header.start = at + head;
            header.of_sound = wide_sizes ? (SizeField){.at = wide_sizes + 8, .bytes = 8, .origin = at + head} : field;
            header.of_file = wide_sizes ? (SizeField){.at = wide_sizes, .bytes = 8, .origin = 8} : header.of_file;
            break;
        }
        if (size > sound->size || field.origin + size < at + head)
            break;
        header.format_at = has_text(sound, at, "fmt ") && size >= 16 ? at + head : header.format_at;
        wide_sizes = has_text(sound, at, "ds64") && has_text(sound, 0, "RF64") ? at + head : wide_sizes;
        at = (field.origin + size + alignment - 1) / alignment * alignment;
    }
    return header;
}

static Header read_header(const SoundBytes *sound) {
    for (size_t i = 0; i < COUNT_OF(containers); i++)
        if (has_text(sound, 0, containers[i].magic))
            return walk_chunks(sound, &containers[i]);
    size_t start = has_text(sound, 0, ".snd") ? number_at(sound, 4, 4, true) : 0;
    return start >= 24 && start <= sound->size
               ? (Header){.of_sound = {.at = 8, .bytes = 4, .origin = start, .big_endian = true}, .start = start}
               : (Header){0};
}

/* A name of letters and a size that fits, or a tag. */
static bool starts_chunk(const SoundBytes *sound, const Container *container, size_t at) {
    if (has_text(sound, at, "TAG") || has_text(sound, at, "ID3") || has_text(sound, at, "APETAGEX") ||
        has_text(sound, at, "LIST"))
        return true;
    for (size_t i = at; i < at + 4; i++)
        if (!container || i >= sound->size || !isprint(sound->bytes[i]))
            return false;
    return size_in(sound, chunk_at(container, at)) <= sound->size - at;
}

static bool sound_follows(const SoundBytes *sound, const Header *header, size_t end) {
    if (sound->size - end < LEAST_LOST_BYTES)
        return false;
    for (size_t padding = 0; padding < (header->container ? header->container->alignment : 1); padding++)
        if (starts_chunk(sound, header->container, end + padding))
            return false;
    /* A file that was made in advance, or erased flash, has one byte throughout. */
    return end == header->start || memcmp(sound->bytes + end + 1, sound->bytes + end + 2, sound->size - end - 2) != 0;
}

/* The file's end, or the start of a list of notes that closes it. */
static size_t end_of_sound(const SoundBytes *sound, const Header *header) {
    size_t from = sound->size - header->start > CLOSING_BYTES ? sound->size - CLOSING_BYTES : header->start;
    const unsigned char *list = memmem(sound->bytes + from, sound->size - from, "LIST", 4);
    size_t at = list ? (size_t)(list - sound->bytes) : 0;
    return list && at + 8 + number_at(sound, at + 4, 4, false) == sound->size ? at : sound->size;
}

static bool refuse_cut(double promised, size_t found, Error *error) {
    return fail(error, ERROR_INPUT, "truncated: the header promises %s bytes of sound, but %s follow",
                label_count((int64_t)(promised < 0x1p62 ? promised : 0x1p62)).text, label_count((int64_t)found).text);
}

/* A size that is too large means a cut file, unless it counts the header too, or that of the whole file is right. */
static bool check_size(SoundBytes *sound, const Header *header, Repairs *repairs, Error *error) {
    SizeField field = header->of_sound;
    uint64_t promised = size_in(sound, field), found = sound->size - field.origin;
    if (promised == found + 1 || (promised <= found && field.origin + promised >= header->start &&
                                  !sound_follows(sound, header, field.origin + promised)))
        return true;
    bool is_unknown = field.bytes == 4 ? promised >= UNKNOWN_SIZE : promised >= UINT64_MAX / 4,
         is_whole = promised == sound->size || promised == sound->size - 8 ||
                    (header->of_file.bytes && size_in(sound, header->of_file) == sound->size - header->of_file.origin);
    if (promised > found && !is_unknown && !is_whole)
        return refuse_cut((double)promised - (double)(header->start - field.origin), sound->size - header->start,
                          error);
    set_end(sound, field, end_of_sound(sound, header));
    set_end(sound, header->of_file, sound->size);
    repairs->counts[REPAIR_SOUND_SIZE] = !is_unknown;
    return true;
}

static double sphere_field(const char *header, const char *name) {
    const char *at = strstr(header, name);
    return at ? text_to_number(at + strlen(name), NULL) : 0;
}

/* Its header is text. Compressed samples are left to libsndfile to refuse. */
static bool check_sphere(const SoundBytes *sound, Error *error) {
    char header[1024 + 1] = "";
    memcpy(header, sound->bytes, sound->size < sizeof header ? sound->size : sizeof header - 1);
    size_t start = strtoul(header + strlen("NIST_1A\n"), NULL, 10),
           found = start < sound->size ? sound->size - start : 0;
    double promised = sphere_field(header, "sample_count -i ") * sphere_field(header, "channel_count -i ") *
                      (sphere_field(header, "sample_n_bytes -i ") + sphere_field(header, "sample_n_bytes -s1 "));
    return !(promised > (double)found) || strstr(header, "embedded") || refuse_cut(promised, found, error);
}

/* The 24 bits are the low three bytes if the fourth only ever has their sign, or nothing. An extensible format has them
 * in the high three by its definition, so there it takes a low byte that is in use. */
static void widen_24_bits(SoundBytes *sound, const Header *header, Repairs *repairs) {
    enum { PCM = 1, EXTENSIBLE = 0xfffe, CHANNELS_AT = 2, BLOCK_AT = 12, BITS_AT = 14, VALID_BITS_AT = 18 };
    size_t format = header->format_at, tag = number_at(sound, format, 2, false);
    bool is_narrow = number_at(sound, format + BITS_AT, 2, false) == 24;
    if (!format || header->container->big_endian || (tag != PCM && tag != EXTENSIBLE) ||
        number_at(sound, format + BLOCK_AT, 2, false) != 4 * number_at(sound, format + CHANNELS_AT, 2, false) ||
        !(is_narrow || (tag == EXTENSIBLE && number_at(sound, format + VALID_BITS_AT, 2, false) == 24)))
        return;
    uint64_t size = size_in(sound, header->of_sound);
    size_t end = size < sound->size - header->of_sound.origin ? header->of_sound.origin + size : sound->size;
    bool are_low = true, uses_low_byte = false;
    for (size_t at = header->start; are_low && at + 4 <= end; at += 4) {
        are_low = !sound->bytes[at + 3] || (sound->bytes[at + 3] == 0xff && sound->bytes[at + 2] >= 0x80);
        uses_low_byte |= sound->bytes[at] != 0;
    }
    are_low &= is_narrow || uses_low_byte;
    unsigned char *bytes = is_narrow || are_low ? writable(sound) : NULL;
    if (!bytes)
        return;
    bytes[format + BITS_AT] = 32;
    for (size_t at = header->start; are_low && at + 4 <= end; at += 4) {
        memmove(bytes + at + 1, bytes + at, 3);
        bytes[at] = 0;
    }
    repairs->counts[REPAIR_SOUND_BITS] = 1;
}

bool sound_header_check(const Buffer *content, SoundBytes *sound, Repairs *repairs, Error *error) {
    *sound = (SoundBytes){.bytes = (const unsigned char *)content->bytes, .size = content->size};
    skip_tags(sound, repairs);
    if (has_text(sound, 0, "NIST_1A\n"))
        return check_sphere(sound, error);
    Header header = read_header(sound);
    if (!header.start)
        return true;
    if (!check_size(sound, &header, repairs, error))
        return false;
    widen_24_bits(sound, &header, repairs);
    return !sound->mended.failed || fail_memory(error);
}
