#include "host/data/output.h"

#include <utf8proc.h>

#include "host/data/text.h"

/* Spreadsheets skip leading white space before they look for a formula. */
static bool runs_as_formula(const char *text) {
    while (is_space(*text))
        text++;
    if (*text == '-' && text[1 + strspn(text + 1, "0123456789.")] == 0)
        return false; /* a negative number, such as a class named -1 */
    return is_one_of(*text, "=+-@");
}

void lyre_write_csv_field(FILE *out, const char *text) {
    if (!text)
        return;
    /* Other locales' separators are quoted too, or "a;=1" would be two cells there. */
    bool quoted = strpbrk(text, ",;\t\"\r\n") != NULL;
    if (quoted)
        fputc('"', out);
    if (runs_as_formula(text))
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    if (quoted)
        fputc('"', out);
}

static bool steers_terminal(int32_t character) {
    const utf8proc_property_t *property = utf8proc_get_property(character);
    bool reorders_text = (character >= 0x202A && character <= 0x202E) ||
                         (character >= 0x2066 && character <= 0x2069);
    return reorders_text || property->category == UTF8PROC_CATEGORY_CC ||
           property->category == UTF8PROC_CATEGORY_ZL || property->category == UTF8PROC_CATEGORY_ZP;
}

char *lyre_printable(char *out, size_t size, const char *text) {
    size_t used = 0;
    while (*text) {
        int32_t character;
        ssize_t width = utf8proc_iterate((const uint8_t *)text, strnlen(text, 4), &character);
        bool is_safe = width > 0 && !steers_terminal(character);
        size_t written = is_safe ? (size_t)width : 1;
        if (used + written >= size)
            break;
        memcpy(out + used, is_safe ? text : " ", written);
        used += written;
        text += width > 0 ? width : 1;
    }
    out[used] = 0;
    return out;
}
