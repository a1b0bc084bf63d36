#include "data/tables/cell.h"

#include "base/text.h"
#include "base/unicode.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

bool cell_is_gap(const char *text) {
    static const char *const gaps[] = {"", "na", "n/a", "nan", "null", "none", "?", "-", "#n/a", "<na>"};
    for (size_t i = 0; i < COUNT_OF(gaps) && !isdigit((unsigned char)text[*text == '-']); i++)
        if (strcasecmp(text, gaps[i]) == 0)
            return true;
    return false;
}

bool cell_is_missing_label(const char *text, bool of_regression) {
    return cell_is_gap(text) && (of_regression || (strcasecmp(text, "none") != 0 && strcmp(text, "-") != 0));
}

/* The length of the one that the text starts with, or 0. */
static size_t prefix(const char *text, const char *const *choices) {
    for (; *choices; choices++)
        if (*text == **choices && strncmp(text, *choices, strlen(*choices)) == 0)
            return strlen(*choices);
    return 0;
}

static const char *skip_units(const char *text) {
    static const char *const units[] = {"%", "$", "\u20ac", "\u00a3", " ", "\u00a0", NULL};
    for (size_t length; (length = prefix(text, units));)
        text += length;
    return text;
}

/* Most cells are such as -12.345. Up to 15 digits and their power of ten are exact, so one division rounds rightly. */
static bool read_short_number(const char *text, char mark, double *number) {
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool negative = *text == '-';
    uint64_t mantissa = 0;
    size_t digits = 0, decimals = 0;
    for (text += negative; *text >= '0' && *text <= '9'; text++, digits++)
        mantissa = 10 * mantissa + (uint64_t)(*text - '0');
    if (*text == mark)
        for (text++; *text >= '0' && *text <= '9'; text++, decimals++)
            mantissa = 10 * mantissa + (uint64_t)(*text - '0');
    if (*text || !digits || digits + decimals >= COUNT_OF(powers))
        return false;
    *number = copysign((double)(int64_t)mantissa / powers[decimals], 0.5 - negative);
    return true;
}

static bool read_decorated_number(const char *text, bool decimal_comma, double *number) {
    static const char digits[] = "0123456789";
    const char *const separators[] = {decimal_comma ? "." : ",", " ", "'", "\u00a0", "\u202f", NULL};
    char plain[128], *out = plain, *end;
    if (strlen(text) >= sizeof plain)
        return false;
    text = skip_units(text);
    size_t minus = prefix(text, (const char *const[]){"-", "\u2212", NULL});
    if (minus)
        *out++ = '-';
    text = skip_units(text + minus + (!minus && *text == '+'));
    size_t run = strspn(text, digits);
    bool grouped = run >= 1 && run <= 3 && *text != '0';
    for (size_t gap = 0; run; run = grouped && gap && strspn(text + gap, digits) == 3 ? 3 : 0) {
        out = mempcpy(out, text + gap, run);
        text += gap + run;
        gap = prefix(text, separators);
    }
    if (*text == (decimal_comma ? ',' : '.')) {
        *out++ = '.';
        text++;
    }
    size_t rest = strncasecmp(text, "inf", 3) == 0 ? strlen(text) : strspn(text, "0123456789eE+-");
    *(char *)mempcpy(out, text, rest) = '\0';
    *number = text_to_number(plain, &end);
    return end != plain && !*end && !*skip_units(text + rest);
}

static bool read_signed_number(const char *text, bool decimal_comma, double *number) {
    if (read_short_number(text, decimal_comma ? ',' : '.', number))
        return true;
    size_t plain = decimal_comma ? 0 : strspn(text, "0123456789.eE+-");
    if (!plain || text[plain] || plain > 100)
        return read_decorated_number(text, decimal_comma, number);
    char *end;
    *number = text_to_number(text, &end);
    return !*end || read_decorated_number(text, decimal_comma, number);
}

/* A number below zero as bookkeepers write it. */
static bool read_debit(const char *text, bool decimal_comma, double *number) {
    text = skip_units(text);
    bool bracketed = *text == '(';
    const char *end = strrchr(text += bracketed, bracketed ? ')' : '-');
    char amount[128];
    if (!end || *skip_units(end + 1) || (size_t)(end - text) >= sizeof amount)
        return false;
    *(char *)mempcpy(amount, text, (size_t)(end - text)) = '\0';
    if (!read_signed_number(amount, decimal_comma, number) || signbit(*number))
        return false;
    *number = -*number;
    return true;
}

bool cell_number(const char *text, bool decimal_comma, double *number) {
    return read_signed_number(text, decimal_comma, number) || read_debit(text, decimal_comma, number);
}

bool cell_is_number(const char *text) {
    return cell_number(text, false, &(double){0}) || cell_number(text, true, &(double){0});
}

const char *cell_key(const char *text, Buffer *key) {
    double number;
    buffer_drop(key, key->size);
    if (read_short_number(text, '.', &number))
        buffer_add_text(key, label_number(number + 0.0).text);
    else if (!cell_is_gap(text))
        unicode_add_lower_case(key, text);
    return buffer_text(key);
}
