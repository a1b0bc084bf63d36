/* Reading and showing numbers, durations and names. Nothing here depends on the locale. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* A short text by value, for use inside one printf call. */
typedef struct {
    char text[64];
} Label;

/* As strtod, with a decimal point. */
double text_to_number(const char *text, char **end);
/* "90", "90s", "10m", "1h30m", "2d". */
bool text_to_seconds(const char *text, double *seconds);
/* "4096", "64KiB", "1.5GB". */
bool text_to_bytes(const char *text, double *bytes);

/* Reads back as the same double: 17 significant digits, less the zeros that would trail. */
Label label_number(double value);
Label label_count(int64_t count); /* 54,544 */
Label label_hash(uint64_t hash);  /* 16 hexadecimal digits, as stored files have them */
Label label_seconds(double seconds);
Label label_bytes(double bytes);

/* Finds the known name that a misspelt one most resembles. Start with the word, then offer each name. */
typedef struct {
    const char *word;
    char best[64];
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

/* The position of `word` in a list that ends with NULL, or -1. */
int text_find(const char *const *names, const char *word);
/* How many of a name's words are in such a list, in any case; all for NULL. Words part at what is no letter, and
 * before a capital that follows a small letter. */
size_t text_count_words(const char *name, const char *const *words);
/* Appends "a, b or c". */
void text_add_choices(Buffer *out, const char *const *names);
/* Appends bytes as valid UTF-8 that a terminal only shows: '?' replaces controls but newline and tab, and strays. */
void text_add_printable(Buffer *out, const char *bytes, size_t size);
/* Appends the text with each newline as the two characters \n. */
void text_add_on_one_line(Buffer *out, const char *text);
/* Appends a quoted cell of a CSV file, which a spreadsheet takes for text. */
void text_add_csv_cell(Buffer *out, const char *text);
