#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    double factor;
} Unit;

double text_to_number(const char *text, char **end) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return strtod(text, end);
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

/* Reads a number and its unit, and moves past them. */
static bool read_quantity(const char **text, const Unit *units, double *value) {
    char *end;
    if (!isdigit((unsigned char)**text) && **text != '.')
        return false;
    double number = text_to_number(*text, &end);
    if (end == *text || !isfinite(number))
        return false;
    end += strspn(end, " ");
    size_t length = 0;
    while (isalpha((unsigned char)end[length]))
        length++;
    for (; units->name; units++)
        if (strlen(units->name) == length && strncasecmp(units->name, end, length) == 0) {
            *value = number * units->factor;
            *text = end + length + strspn(end + length, " ");
            return length || !**text;
        }
    return false;
}

bool text_to_seconds(const char *text, double *seconds) {
    static const Unit units[] = {{"", 1},     {"ms", 1e-3}, {"s", 1},     {"sec", 1}, {"m", 60},
                                 {"min", 60}, {"h", 3600},  {"d", 86400}, {NULL, 0}};
    *seconds = 0;
    for (bool first = true; first || *text; first = false) {
        double part;
        /* "1h30" could mean minutes or seconds. */
        if (!read_quantity(&text, units, &part) || (!first && isdigit((unsigned char)text[-1])))
            return false;
        *seconds += part;
    }
    return true;
}

bool text_to_bytes(const char *text, double *bytes) {
    static const Unit units[] = {{"", 1},         {"B", 1},        {"kB", 1e3},     {"MB", 1e6},
                                 {"GB", 1e9},     {"TB", 1e12},    {"KiB", 0x1p10}, {"MiB", 0x1p20},
                                 {"GiB", 0x1p30}, {"TiB", 0x1p40}, {NULL, 0}};
    return read_quantity(&text, units, bytes) && !*text;
}

static Label with_digits(double value, int digits) {
    Label label;
    snprintf(label.text, sizeof label.text, "%.*g", digits, value);
    char *comma = strchr(label.text, ',');
    if (comma)
        *comma = '.';
    return label;
}

Label label_number(double value) {
    Label label = with_digits(value, 15);
    return text_to_number(label.text, NULL) == value ? label : with_digits(value, 17);
}

Label label_count(int64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count), used = 0;
    Label label = {{0}};
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            label.text[used++] = ',';
        label.text[used++] = digits[i];
    }
    return label;
}

Label label_hash(uint64_t hash) {
    Label label;
    snprintf(label.text, sizeof label.text, "%016llx", (unsigned long long)hash);
    return label;
}

Label label_seconds(double seconds) {
    Label label;
    long whole = lround(fmin(fmax(seconds, 0), 1e15));
    if (seconds < 9.95)
        snprintf(label.text, sizeof label.text, "%.1fs", fmax(seconds, 0));
    else if (whole < 60)
        snprintf(label.text, sizeof label.text, "%lds", whole);
    else if (whole < 3600)
        snprintf(label.text, sizeof label.text, "%ldm%02lds", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(label.text, sizeof label.text, "%ldh%02ldm", whole / 3600, whole / 60 % 60);
    else
        snprintf(label.text, sizeof label.text, "%ldd%02ldh", whole / 86400, whole / 3600 % 24);
    return label;
}

Label label_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    Label label;
    snprintf(label.text, sizeof label.text, "%.4g %s", bytes, units[unit]);
    return label;
}

static size_t edit_distance(const char *word, const char *name) {
    enum { MOST = 64 };
    size_t row[MOST + 1], columns = strnlen(name, MOST);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; word[i] && i < MOST; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)word[i]) != name[j - 1]);
            size_t gapped = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replaced < gapped ? replaced : gapped;
        }
    }
    return row[columns];
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    size_t distance = edit_distance(suggestion->word, name);
    const char *last = strrchr(name, '.'); /* "epochs" is close to "training.epochs" */
    size_t by_last = last ? edit_distance(suggestion->word, last + 1) + 1 : distance;
    distance = by_last < distance ? by_last : distance;
    if (!suggestion->best[0] || distance < suggestion->distance) {
        snprintf(suggestion->best, sizeof suggestion->best, "%s", name);
        suggestion->distance = distance;
    }
}

int text_find(const char *const *names, const char *word) {
    for (int i = 0; word && names[i]; i++)
        if (strcmp(names[i], word) == 0)
            return i;
    return -1;
}

size_t text_count_words(const char *name, const char *const *words) {
    size_t count = 0;
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        size_t length = 0;
        while ((isalpha(at[length]) || at[length] > 127) && !(length && isupper(at[length]) && islower(at[length - 1])))
            length++;
        count += length && !words;
        for (const char *const *word = words; length && word && *word; word++)
            count += strlen(*word) == length && strncasecmp((const char *)at, *word, length) == 0;
        at += length ? length : 1;
    }
    return count;
}

void text_add_choices(Buffer *out, const char *const *names) {
    for (int i = 0; names[i]; i++)
        buffer_printf(out, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
}

/* The length of the printable character at `at`, or 0. */
static size_t printable_length(const unsigned char *at, size_t left) {
    if (at[0] < 0x80)
        return (at[0] >= ' ' && at[0] != 0x7f) || at[0] == '\n' || at[0] == '\t';
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    size_t length = at[0] >= 0xf8 ? 0 : at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : at[0] >= 0xc0 ? 2 : 0;
    if (!length || length > left)
        return 0;
    uint32_t code = at[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

void text_add_printable(Buffer *out, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t start = done, length;
        while (done < size && (length = printable_length((const unsigned char *)bytes + done, size - done)))
            done += length;
        buffer_add(out, bytes + start, done - start);
        if (done++ < size)
            buffer_add_text(out, "?");
    }
}

void text_add_on_one_line(Buffer *out, const char *text) {
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        buffer_add(out, length ? text : "\\n", length ? length : 2);
        length += !length;
    }
}

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
void text_add_csv_cell(Buffer *out, const char *text) {
    Buffer safe = {0};
    text_add_printable(&safe, text, strlen(text));
    const char *at = buffer_text(&safe), *first = at + strspn(at, " ");
    buffer_add_text(out, *first && strchr("=+-@\t\n", *first) ? "\"'" : "\"");
    for (; *at; at++)
        buffer_add(out, *at == '"' ? "\"\"" : *at == '\n' || *at == '\t' ? " " : at, *at == '"' ? 2 : 1);
    buffer_add_text(out, "\"");
    buffer_free(&safe);
}
