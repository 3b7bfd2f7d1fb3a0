#include "host/data/page.h"

#include "core/numbers.h"
#include "host/data/clean.h"
#include "host/data/text.h"

enum { HEADER_BYTES = 4096, BLURB_BYTES = 1024, BLURB_WORDS = 6, ARTIST_BYTES = 200 };

static const char title_ending[] = " Lyrics";
static const char ticket_offer[] = "LiveGet tickets as low as ";
static const char suggestion[] = "You might also like";
static const char *const footers[] = {"EmbedShare URLCopyEmbedCopy", "Embed"};
static const char *const blurb_endings[] = {"… Read More", "... Read More", "…Read More"};
static const char *const sentence_endings[] = {".", ".”", ".\"", ".)"};

static const char *at_most(const char *start, const char *end, size_t size) {
    return (size_t)(end - start) > size ? start + size : end;
}

static const char *back_over_digits(const char *start, const char *at) {
    while (at > start && is_digit(at[-1]))
        at--;
    return at;
}

/* Where "Embed" and its counter, such as 37 or 1.2K, begin; `end` if the text has none. */
static const char *find_footer(const char *start, const char *end) {
    for (size_t i = 0; i < LYRE_COUNT(footers); i++) {
        if (!ends_with(start, end, footers[i]))
            continue;
        const char *at = end - strlen(footers[i]);
        if (at - start < 2 || at[-1] != 'K' || !is_digit(at[-2]))
            return back_over_digits(start, at);
        at = back_over_digits(start, at - 1);
        bool has_point = at - start >= 2 && at[-1] == '.' && is_digit(at[-2]);
        return has_point ? back_over_digits(start, at - 1) : at;
    }
    return end;
}

static bool starts_with_contributors(const char *text) {
    size_t digits = is_digit(*text) ? strspn(text, "0123456789,.K") : 0;
    if (!digits || !starts_with(text + digits, " Contributor"))
        return false;
    text += digits + strlen(" Contributor");
    text += *text == 's';
    return !(text[0] == ' ' && is_lower(text[1]));
}

/* The end of the title's closing " Lyrics", or NULL. One that a space follows may be part of the
 * title, so the last such counts, and only in a text that is known to have a header. */
static const char *find_title_end(const char *start, const char *end, bool has_contributors) {
    const char *limit = has_contributors ? at_most(start, end, HEADER_BYTES) : line_end(start, end);
    const char *spaced = NULL;
    for (const char *at = start; (at = find(at, limit, title_ending));) {
        at += strlen(title_ending);
        if (spaced && line_end(spaced, at) < at)
            break;
        if (!is_one_of(*at, " ,:;"))
            return at;
        spaced = at;
    }
    return has_contributors ? spaced : NULL;
}

/* A long blurb is cut off by "Read More". A short one runs into the first note. */
static const char *skip_blurb(const char *start, const char *end) {
    const char *limit = at_most(start, end, BLURB_BYTES);
    for (size_t i = 0; i < LYRE_COUNT(blurb_endings); i++) {
        const char *found = find(start, limit, blurb_endings[i]);
        if (found)
            return found + strlen(blurb_endings[i]);
    }
    const char *note = find(start, line_end(start, limit), "[");
    if (!note || !is_upper(note[1]) || lyre_count_words(start, note - start) < BLURB_WORDS)
        return start;
    for (size_t i = 0; i < LYRE_COUNT(sentence_endings); i++)
        if (ends_with(start, note - (note[-1] == ' '), sentence_endings[i]))
            return note;
    return start;
}

/* Narrows the text to what lies between header and footer, and tells whether it had either. */
static bool cut_header_and_footer(const char **start, const char **end) {
    const char *footer = find_footer(*start, *end);
    bool ends_in_embed = footer < *end;
    bool is_glued = ends_in_embed && (*footer != 'E' || (footer > *start && !is_space(footer[-1])));
    bool has_contributors = starts_with_contributors(*start);
    const char *title_end = NULL;
    if (has_contributors || ends_in_embed)
        title_end = find_title_end(*start, footer, has_contributors);
    if (title_end && *title_end == '\n' && !has_contributors && !is_glued)
        title_end = NULL;

    if (title_end)
        *start = skip_blurb(title_end, footer);
    if (title_end || is_glued)
        *end = footer;
    return title_end || is_glued;
}

/* Removed text is overwritten with spaces, which the cleaner's last pass closes up. */
static void blank(char *start, const char *end) {
    memset(start, ' ', (size_t)(end - start));
    *start = '\n';
}

static void remove_ticket_offers(char *text, const char *end) {
    for (char *offer = text; (offer = find(offer, end, ticket_offer));) {
        char *first = offer, *last = offer + strlen(ticket_offer);
        while (first > text && first[-1] != '\n' && offer - first < ARTIST_BYTES &&
               !starts_with(first, "See "))
            first--;
        while (*last == '$' || !is_ascii(*last))
            last++;
        while (is_digit(*last) || (is_one_of(*last, ",.") && is_digit(last[1])))
            last++;
        if (starts_with(last, suggestion))
            last += strlen(suggestion);
        blank(starts_with(first, "See ") ? first : offer, last);
        offer = last;
    }
}

static bool is_advert(const char *text, const char *phrase, bool is_page) {
    char next = phrase[strlen(suggestion)];
    if (!next || next == '\n')
        return phrase == text || phrase[-1] != ' ';
    return !is_one_of(next, " ,.!?;:)") && (is_page || !is_lower(next));
}

size_t lyre_remove_page_text(char *text, size_t length) {
    const char *start = text, *end = text + length;
    while (start < end && is_space(*start))
        start++;
    while (end > start && is_space(end[-1]))
        end--;
    bool is_page = cut_header_and_footer(&start, &end);
    length = (size_t)(end - start);
    memmove(text, start, length);
    text[length] = 0;

    remove_ticket_offers(text, text + length);
    for (char *at = text; (at = find(at, text + length, suggestion)); at += strlen(suggestion))
        if (is_advert(text, at, is_page))
            blank(at, at + strlen(suggestion));
    return length;
}
