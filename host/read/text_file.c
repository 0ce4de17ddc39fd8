#include "host/read/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "host/read/reader.h"

enum { READ_SIZE = 1 << 16 };

const char *shown_path(const char *path)
{
    return strcmp(path, "-") != 0 ? path : "the standard input";
}

static graft_status line_too_long(graft_context *context, const char *path, const text_file *file)
{
    int64_t number = 1;
    for (size_t i = 0; i < file->length; i++)
        number += file->buffer[i] == '\n';
    return FAIL(context, DATA,
                "%s, line %" PRId64 ": it is longer than %d MiB: give each row a line of its own",
                path, number, LONGEST_LINE >> 20);
}

static graft_status read_stream(graft_context *context, const char *path, gzFile stream,
                                bool has_lines, text_file *file)
{
    int size, error;
    size_t line_length = 0;
    file->length = 0;
    do {
        if (!RESERVE(file->buffer, file->capacity, (int64_t)file->length + READ_SIZE + 1))
            return FAIL(context, MEMORY, "%s does not fit in memory: give fewer rows", path);
        char *more = file->buffer + file->length;
        size = gzread(stream, more, READ_SIZE);
        size_t length = GREATEST(size, 0);
        file->length += length;
        bool ends = memchr(more, '\n', length) || memchr(more, '\r', length);
        line_length = ends ? 0 : line_length + length;
        if (has_lines && line_length > LONGEST_LINE)
            return line_too_long(context, path, file);
    } while (size > 0);
    file->text = file->buffer;
    file->text[file->length] = '\0';
    gzerror(stream, &error);
    if (error == Z_ERRNO)
        return FAIL(context, FILE, "cannot read %s: %s", path, strerror(errno));
    if (error == Z_MEM_ERROR)
        return OUT_OF_MEMORY(context);
    return error == Z_OK
               ? GRAFT_OK
               : FAIL(context, DATA, "%s is a gzip file that is %s: copy or pack it again", path,
                      error == Z_BUF_ERROR ? "cut short" : "damaged");
}

static graft_status read_bytes(reader *in, const char *path, bool has_lines, text_file *file)
{
    gzFile stream = strcmp(path, "-") != 0 ? gzopen(path, "rbe") : gzdopen(dup(STDIN_FILENO), "rb");
    if (!stream)
        return FAIL(in->context, FILE, "cannot read %s: %s", shown_path(path), strerror(errno));
    graft_status status = read_stream(in->context, shown_path(path), stream, has_lines, file);
    gzclose(stream);
    return status;
}

graft_status binary_file_read(reader *in, const char *path, text_file *file)
{
    return read_bytes(in, path, false, file);
}

/* `unit` is the bytes to skip where the text cannot be decoded. False without memory. */
static bool convert(iconv_t converter, size_t unit, text_file *file)
{
    text_file to = {0};
    char *from = file->text;
    size_t left = file->length;
    do {
        if (!RESERVE(to.buffer, to.capacity, (int64_t)to.length + READ_SIZE + 2)) {
            free(to.buffer);
            return false;
        }
        char *end = to.buffer + to.length;
        size_t room = READ_SIZE;
        if (iconv(converter, &from, &left, &end, &room) == (size_t)-1 && errno != E2BIG) {
            *end++ = INVALID_BYTE;
            from += LEAST(unit, left);
            left -= LEAST(unit, left);
        } else if (!left) {
            iconv(converter, NULL, NULL, &end, &room); // some hold their last letter back
        }
        to.length = end - to.buffer;
    } while (left);
    free(file->buffer);
    to.text = to.buffer;
    to.text[to.length] = '\0';
    *file = to;
    return true;
}

static graft_status decode(graft_context *context, const char *encoding, text_file *file)
{
    bool is_latin_1 = !strcasecmp(encoding, "latin-1"); // as Python spells it
    iconv_t converter = iconv_open("UTF-8", is_latin_1 ? "latin1" : encoding);
    if ((intptr_t)converter == -1)
        return FAIL(context, USAGE,
                    "--encoding: there is no encoding '%s'; `iconv -l` lists them, such as cp1252, "
                    "latin1, utf-16 and shift_jis",
                    encoding);
    bool converted = convert(converter, strcasestr(encoding, "utf-16") ? 2 : 1, file);
    iconv_close(converter);
    return converted ? GRAFT_OK : OUT_OF_MEMORY(context);
}

static bool starts_with(const text_file *file, const char *mark)
{
    return !strncmp(file->text, mark, strlen(mark));
}

static char find_line_end(const text_file *file)
{
    const char *first = strchr(file->text, '\r');
    return first && !strchr(file->text, '\n') && strchr(first + 1, '\r') ? '\r' : '\n';
}

graft_status text_file_read(reader *in, const char *path, text_file *file)
{
    const char *encoding = use_setting(in, SET_ENCODING);
    TRY(read_bytes(in, path, true, file));
    if (encoding)
        TRY(decode(in->context, encoding, file));
    if (starts_with(file, "\xFF\xFE") || starts_with(file, "\xFE\xFF"))
        return FAIL(in->context, DATA, "%s is UTF-16: pass --encoding utf-16, or save it as UTF-8",
                    shown_path(path));
    if (starts_with(file, "\xEF\xBB\xBF")) {
        file->text += 3;
        file->length -= 3;
    }
    size_t nuls = 0;
    for (char *at = file->text; (at += strlen(at)) < file->text + file->length; nuls++)
        *at = ' ';
    if (nuls > 16 && nuls > file->length / 3 && nuls <= file->length / 2)
        return FAIL(in->context, DATA,
                    "%s is full of NUL bytes, so it is not UTF-8 text: if it is UTF-16, pass "
                    "--encoding utf-16le",
                    shown_path(path));
    file->line_end = find_line_end(file);
    return GRAFT_OK;
}

bool next_line(const text_file *file, line *at)
{
    if (at->next >= file->length)
        return false;
    at->text = file->text + at->next;
    at->length = strchrnul(at->text, file->line_end) - at->text;
    at->next += at->length + 1;
    at->length -= at->length && at->text[at->length - 1] == '\r';
    at->number++;
    return true;
}

bool next_word(line *rest, const char **word, size_t *length)
{
    size_t start = 0, end;
    while (start < rest->length && (unsigned char)rest->text[start] <= ' ')
        start++;
    for (end = start; end < rest->length && (unsigned char)rest->text[end] > ' ';)
        end++;
    *word = rest->text + start;
    *length = end - start;
    rest->text += end;
    rest->length -= end;
    return *length;
}
