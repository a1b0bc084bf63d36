#include "data/tables/lines.h"

#include "base/hash.h"
#include "data/tables/moment.h"

#include <ctype.h>
#include <string.h>

enum { ALIKE_LINES = 16, LONG_RUN = 64, MOST_STAMP_BYTES = 40, MOST_TAG_BYTES = 32, ESCAPE = 0x1b };

Span line_take(const Buffer *text, char **at) {
    char *end = text->bytes + text->size;
    Span line = {.start = *at, .end = *at + strcspn(*at, "\r\n")};
    while (line.end < end && !*line.end)
        line.end += 1 + strcspn(line.end + 1, "\r\n");
    *at = line.end + (line.end < end) + (line.end[0] == '\r' && line.end[1] == '\n');
    return line;
}

bool line_is_junk(Span line) {
    for (const unsigned char *at = (unsigned char *)line.start; at < (unsigned char *)line.end; at++)
        if ((*at < ' ' && *at != '\t') || *at == 0xff)
            return true;
    return false;
}

/* Of its punctuation, and of whether it starts with a word. 0 for a line without a digit. */
static uint64_t skeleton_of(Span line) {
    uint64_t hash = 1 + (isalpha((unsigned char)*line.start) != 0);
    bool has_digit = false;
    for (const char *at = line.start; at < line.end; at++) {
        has_digit |= *at >= '0' && *at <= '9';
        if (*at == ',' || *at == ';' || *at == '\t' || *at == '|' || *at == ':' || *at == '=')
            hash = 31 * hash + (uint64_t)*at;
    }
    return has_digit ? hash : 0;
}

/* The longest such run. That of a clean file is found within its first lines. */
char *lines_find_rows(const Buffer *text) {
    char *best = text->bytes, *start = best, *at = best;
    size_t longest = 0, length = 0;
    uint64_t last = 0;
    for (size_t count = 0; at < text->bytes + text->size && count < MOST_LEADING_LINES + LONG_RUN && longest < LONG_RUN;
         count++) {
        Span line = line_take(text, &at);
        if (!span_size(line))
            continue;
        uint64_t skeleton = skeleton_of(line);
        start = skeleton == last ? start : line.start;
        length = skeleton == last ? length + 1 : 1;
        last = skeleton;
        if (skeleton && length >= longest) {
            longest = length;
            best = start;
        }
    }
    return best;
}

static char *skip_any(char *at, const char *end, const char *set) {
    while (at < end && *at && strchr(set, *at))
        at++;
    return at;
}

static char *find_any(char *at, const char *end, const char *set) {
    while (at < end && !(*at && strchr(set, *at)))
        at++;
    return at;
}

static bool has_any(Span span, const char *set) {
    return find_any(span.start, span.end, set) < span.end;
}

static Span trimmed(Span span) {
    while (span.start < span.end && *span.start == ' ')
        span.start++;
    while (span.end > span.start && span.end[-1] == ' ')
        span.end--;
    return span;
}

/* Each takes one thing off a line, if the line has it. `model` is a row as those before it have left it. */
typedef bool Peeling(Span *line, Span model);

static bool start_at(Span *line, char *start) {
    *line = trimmed((Span){start, line->end});
    return true;
}

/* A terminal's codes for a colour, and for the end of it. */
static bool peel_colour(Span *line, Span model) {
    (void)model;
    char *end = find_any(line->start, line->end, "m"), *reset = memrchr(line->start, ESCAPE, span_size(*line));
    if (!reset || *line->start != ESCAPE || end == line->end)
        return false;
    line->end = reset > end ? reset : line->end;
    return start_at(line, end + 1);
}

static bool is_moment(const char *start, const char *end) {
    char text[MOST_STAMP_BYTES + 1] = "";
    memcpy(text, start, end - start < MOST_STAMP_BYTES ? (size_t)(end - start) : MOST_STAMP_BYTES);
    return end - start <= MOST_STAMP_BYTES && moment_parse(text, DATES_DAY_FIRST, &(Moment){0});
}

/* The colons of a time follow a number. */
static bool has_name(Span span) {
    for (char *at = span.start; (at = find_any(at, span.end, ":=")) < span.end; at++)
        if (*at == '=' || at == span.start || !isdigit((unsigned char)at[-1]) || at - span.start < 2 ||
            isalpha((unsigned char)at[-2]))
            return true;
    return false;
}

/* Whether a blank parts the time from a row, and is no delimiter between cells, which may have decimal commas. */
static bool row_follows(Span line, char *blank) {
    char *cut = find_any(blank, line.end, ",;\t");
    Span first = trimmed((Span){blank, cut}), second = {cut, find_any(cut + (cut < line.end), line.end, ",")};
    if (cut + 1 >= line.end || !is_moment(line.start, blank) || is_moment(line.start, cut))
        return false;
    return has_name(first) || !(has_any(first, " ") || (*cut == ',' && cut[1] != ' ' && has_any(second, " ")));
}

/* "[10:00:00.020] ", "10:00:00.020 -> " or "10:00:00.020 > ". Without such marks the time is a column, unless a blank
 * follows it and the cells have another delimiter. */
static bool peel_stamp(Span *line, Span model) {
    (void)model;
    if (*line->start == '[') {
        char *end = find_any(line->start, line->end, "]");
        bool is_stamp = end + 1 < line->end && end - line->start <= MOST_STAMP_BYTES && !strchr(",;\t", end[1]);
        return is_stamp && start_at(line, skip_any(end + 1, line->end, ":"));
    }
    char *end = skip_any(line->start, line->end, "0123456789:./-T APM");
    if (!memchr(line->start, ':', (size_t)(end - line->start)))
        return false;
    if (end < line->end && *end == '>')
        return start_at(line, end + 1);
    char *blank = find_any(find_any(line->start, end, ":"), end, " ");
    return blank < end && row_follows(*line, blank) && start_at(line, blank);
}

/* A message's level, as in "I (1234) " or "<inf> ", or a prompt. */
static bool peel_level(Span *line, Span model) {
    (void)model;
    char *at = line->start, *end = line->end;
    if (end - at > 4 && isupper((unsigned char)*at) && memcmp(at + 1, " (", 2) == 0) {
        at = skip_any(at + 3, end, "0123456789:.");
        return at < end && *at == ')' && start_at(line, at + 1);
    }
    at += end - at > 5 && *at == '<' && isalpha((unsigned char)at[1]) ? 4 : 0;
    return at < end && *at == '>' && start_at(line, at + 1);
}

/* The same word before each row, as in "imu: 1,2,3". Where it changes, the rows are of several sensors. */
static bool peel_tag(Span *line, Span model) {
    char *colon = find_any(model.start, model.end, ":=,;\t|\"");
    size_t length = (size_t)(colon - model.start) + 1;
    if (!isalpha((unsigned char)*model.start) || colon == model.end || *colon != ':' || length > MOST_TAG_BYTES ||
        span_size(*line) <= length || memcmp(line->start, model.start, length) != 0)
        return false;
    Span rest = trimmed((Span){line->start + length, line->end});
    Span first = {rest.start, find_any(rest.start, rest.end, ",;\t|")};
    bool is_value = has_name(rest) && !((isalpha((unsigned char)*rest.start) || *rest.start == '{') && has_name(first));
    return !is_value && has_any(rest, ",;\t| ") && start_at(line, rest.start);
}

static bool peel_semicolon(Span *line, Span model) {
    (void)model;
    Span rest = *line;
    while (rest.end > rest.start && rest.end[-1] == ';')
        rest.end--;
    if (rest.end == line->end || has_any(rest, ";") || !has_any(rest, ",\t "))
        return false;
    *line = trimmed(rest);
    return true;
}

/* As Python prints a tuple, a list or a dictionary. */
static bool peel_brackets(Span *line, Span model) {
    (void)model;
    static const char opening[] = "([{", closing[] = ")]}";
    const char *kind = span_size(*line) > 2 && *line->start ? strchr(opening, *line->start) : NULL;
    if (!kind)
        return false;
    char *end = memchr(line->start, closing[kind - opening], span_size(*line));
    if (end != line->end - 1 || !has_any(*line, ",; "))
        return false;
    line->end--;
    return start_at(line, line->start + 1);
}

static const struct {
    Peeling *peel;
    RepairKind kind;
} layers[] = {{peel_stamp, REPAIR_PREFIX},    {peel_colour, REPAIR_PREFIX}, {peel_stamp, REPAIR_PREFIX},
              {peel_level, REPAIR_PREFIX},    {peel_tag, REPAIR_PREFIX},    {peel_semicolon, REPAIR_CLOSING},
              {peel_brackets, REPAIR_CLOSING}};

/* One cell of such a row: "x:1.5", "x = 1.5 g", "x:1.5g" or, before the first of those, a number without a name. */
static bool take_pair(Span *rest, bool may_be_bare, Span *name, Span *value) {
    char *at = rest->start, *mark = find_any(at, rest->end, ":=,;\t|");
    bool is_bare = may_be_bare && strchr("0123456789-", *at);
    if (!is_bare && (mark == rest->end || !strchr(":=", *mark) || mark == at || isdigit((unsigned char)*at)))
        return false;
    *name = is_bare ? (Span){at, at} : trimmed((Span){skip_any(at, mark, "\"'"), mark});
    name->end -= span_size(*name) && strchr("\"'", name->end[-1]);
    value->start = is_bare ? at : skip_any(mark + 1, rest->end, " \t'\"");
    value->end = find_any(value->start, rest->end, ",;\t| '\"");
    if (!is_bare && value->end + 1 < rest->end && *value->end == ',' && isdigit((unsigned char)value->end[1]))
        value->end = find_any(value->end + 1, rest->end, ",;\t| ");
    char *next = find_any(value->end, rest->end, ":=,;\t|");
    bool has_unit = !is_bare && (next == rest->end || !strchr(":=", *next)) &&
                    !isdigit((unsigned char)*skip_any(value->end, rest->end, " -"));
    rest->start = skip_any(has_unit ? next : value->end, rest->end, ",;\t| '\"");
    char *unit = skip_any(value->start, value->end, "0123456789.+-");
    if (unit < value->end && !strchr("eE,:", *unit) && has_any((Span){value->start, unit}, "."))
        value->end = unit;
    return span_size(*value) > 0;
}

/* Appends the names or the values, with tabs between them, unless `out` is NULL. Returns a hash of the names, or 0 if
 * the line is not of that form. */
static uint64_t read_pairs(Span line, bool wants_names, Buffer *out) {
    uint64_t hash = 0;
    size_t count = 0, named = 0;
    for (Span name, value; line.start < line.end; count++) {
        if (!take_pair(&line, !named, &name, &value))
            return 0;
        named += span_size(name) > 0;
        hash = hash_bytes(hash, name.start, span_size(name));
        if (out)
            buffer_add(out, "\t", count > 0);
        if (out && wants_names && !span_size(name))
            buffer_printf(out, "column%zu", count + 1);
        else if (out)
            buffer_add(out, (wants_names ? name : value).start, span_size(wants_names ? name : value));
    }
    return named && 2 * named >= count ? hash | 1 : 0;
}

/* What most rows have. */
typedef struct {
    bool has_layer[COUNT_OF(layers)], has_any;
    Span models[COUNT_OF(layers)];
    uint64_t names;
} Wrapping;

static Wrapping find_wrapping(const Buffer *text) {
    Span rows[ALIKE_LINES] = {{0}}, peeled[ALIKE_LINES] = {{0}};
    size_t count = 0, agreeing = 0;
    for (char *at = lines_find_rows(text); at < text->bytes + text->size && count < ALIKE_LINES;)
        count += span_size(rows[count] = trimmed(line_take(text, &at))) > 0;
    Wrapping found = {0};
    for (size_t layer = 0; count && layer < COUNT_OF(layers); layer++, agreeing = 0) {
        found.models[layer] = rows[count / 2];
        memcpy(peeled, rows, count * sizeof *rows);
        for (size_t i = 0; i < count && 4 * (i - agreeing) <= count; i++)
            agreeing += layers[layer].peel(&peeled[i], found.models[layer]);
        if ((found.has_layer[layer] = 4 * agreeing >= 3 * count))
            memcpy(rows, peeled, count * sizeof *rows);
        found.has_any |= found.has_layer[layer];
    }
    uint64_t names = count && has_any(rows[count / 2], ":=") ? read_pairs(rows[count / 2], false, NULL) : 0;
    for (size_t i = 0; names && i < count; i++)
        agreeing += read_pairs(rows[i], false, NULL) == names;
    found.names = 4 * agreeing >= 3 * count ? names : 0;
    found.has_any |= found.names != 0;
    return found;
}

static Span peel_all(Span line, const Wrapping *wrapping, Repairs *repairs) {
    size_t found[REPAIR_COUNT] = {0};
    for (size_t layer = 0; layer < COUNT_OF(layers); layer++)
        if (wrapping->has_layer[layer] && layers[layer].peel(&line, wrapping->models[layer]))
            repairs->counts[layers[layer].kind] += !found[layers[layer].kind]++;
    return line;
}

size_t lines_unwrap(Buffer *text, Repairs *repairs) {
    Wrapping wrapping = text->size ? find_wrapping(text) : (Wrapping){0};
    if (!wrapping.has_any)
        return 0;
    Buffer out = {0};
    size_t added = 0, number = 1;
    for (char *at = text->bytes; at < text->bytes + text->size; number++) {
        Span whole = line_take(text, &at), line = peel_all(trimmed(whole), &wrapping, repairs);
        bool is_named = wrapping.names && !line_is_junk(line) && read_pairs(line, false, NULL) == wrapping.names;
        if (is_named && !added) {
            read_pairs(line, true, &out);
            buffer_add(&out, "\n", 1);
            added = number;
        }
        if (is_named)
            read_pairs(line, false, &out);
        else
            buffer_add(&out, line.start, span_size(line));
        repairs->counts[REPAIR_NAMED_VALUES] += is_named;
        buffer_add(&out, "\n", at > whole.end);
    }
    buffer_free(text);
    *text = out;
    return added;
}
