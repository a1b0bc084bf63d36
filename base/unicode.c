#include "base/unicode.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

/* Our text files start with an ASCII character, so UTF-16 shows even without its mark. */
static const char *wide_encoding(const Buffer *content) {
    const unsigned char *at = (const unsigned char *)content->bytes;
    if (content->size < 2)
        return NULL;
    if ((at[0] == 0xff && at[1] == 0xfe) || (at[0] && !at[1]))
        return "UTF-16LE";
    return (at[0] == 0xfe && at[1] == 0xff) || (!at[0] && at[1]) ? "UTF-16BE" : NULL;
}

/* Leaves the content alone if it fails. */
static bool convert_to_utf8(Buffer *content, const char *encoding, size_t growth) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    Buffer text = {0};
    size_t in_left = content->size, room = growth * content->size, out_left = room;
    char *in = content->bytes, *out = buffer_reserve(&text, room);
    bool ok = out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    if (ok)
        buffer_commit(&text, room - out_left);
    buffer_free(ok ? content : &text);
    if (ok)
        *content = text;
    return ok;
}

bool unicode_decode(Buffer *content, Error *error) {
    const char *encoding = wide_encoding(content);
    if (encoding && !convert_to_utf8(content, encoding, 2))
        return fail(error, ERROR_INPUT, "neither UTF-8 nor UTF-16 text");
    while (strncmp(buffer_text(content), "\xef\xbb\xbf", 3) == 0)
        buffer_drop(content, 3);
    return true;
}

bool unicode_from_windows(Buffer *content) {
    return !content->size || convert_to_utf8(content, "UTF-8", 1) || convert_to_utf8(content, "CP1252", 3);
}
