/* The cells of a table with commas, semicolons, tabs or spaces between them. */
#include <csv.h>
#include <inttypes.h>
#include <string.h>

#include "host/read/table.h"

#define QUOTE_REMEDY "put quotes around the whole cell, and double those inside it"

enum {
    NO_QUOTE = 0xFF,   // a byte that UTF-8 never has
    LONG_ROW = 1 << 20 // bytes
};

typedef struct {
    reader *in;
    const text_file *file;
    dialect form;
    bool keep_blanks;
    table *grid;
    graft_status status;
    int64_t line, row_line; // row_line is 0 between rows
    int32_t cells, filled;  // of the row so far: all, and up to the last that is not empty
} parsing;

static void end_cell(void *bytes, size_t length, void *user)
{
    parsing *p = user;
    string_list *cells = &p->grid->cells;
    if (p->status == GRAFT_OK && p->cells == MOST_COLUMNS)
        p->status = FAIL(p->in->context, DATA,
                         "there are more than %d columns: give so wide a view as svmlight, NumPy "
                         "or AnnData",
                         MOST_COLUMNS);
    if (p->status == GRAFT_OK)
        p->status = table_add_cell(p->in->context, p->grid, bytes, length);
    if (p->status == GRAFT_OK && ++p->cells && list_length_at(cells, cells->count - 1))
        p->filled = p->cells;
}

static graft_status keep_row(parsing *p)
{
    table *grid = p->grid;
    if (!p->filled && grid->columns != 1) { // with one column, "" is an empty text
        grid->cells.count -= p->cells;
        grid->empty_rows += p->cells > 1 && grid->empty_rows < INT32_MAX;
        return GRAFT_OK;
    }
    if (!grid->rows)
        grid->columns = p->cells;
    if (p->cells < grid->columns ||
        (p->form.separator == '\t' ? p->cells : p->filled) > grid->columns)
        return FAIL(p->in->context, DATA,
                    "%d cells, but line %" PRId64 " has %d: give every row the same cells, with "
                    "quotes around one that holds the separator or a line break%s",
                    p->cells, grid->lines[0], grid->columns,
                    grid->rows == 1 && !grid->held_rows ? ", and remove any title" : "");
    grid->cells.count -= p->cells - grid->columns;
    return table_end_row(p->in->context, grid, p->row_line);
}

static void end_row(int terminator, void *user)
{
    parsing *p = user;
    if (!p->cells && p->keep_blanks && p->grid->columns == 1 && terminator == '\n' &&
        !p->form.cr_ends_rows)
        end_cell("", 0, p);
    if (p->status == GRAFT_OK && p->cells)
        p->status = keep_row(p);
    p->cells = p->filled = 0;
    p->row_line = p->status == GRAFT_OK ? 0 : p->row_line;
}

static size_t line_length(const parsing *p, const char *text)
{
    size_t length = strcspn(text, p->form.cr_ends_rows ? "\r\n" : "\n");
    length += text[length] == '\r' && text[length + 1] == '\n';
    return length + (text[length] != '\0');
}

static int is_line_feed(unsigned char c)
{
    return c == '\n';
}

static int is_space_or_cr(unsigned char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

/* Forgets all of the grid but a row that it holds. */
static void begin(const parsing *p)
{
    table *grid = p->grid;
    grid->rows = grid->held_rows;
    grid->columns = grid->cells.count = grid->held_rows ? grid->columns : 0;
    grid->empty_rows = 0;
    grid->last = (line){.next = p->form.start, .number = p->form.first_line - 1};
}

/* libcsv goes byte by byte, so a row that has separators and no quote is split here instead. */
static bool split_plain_row(parsing *p, const char *text, size_t size, unsigned char quote)
{
    const char *end = text + size, *stop = memchr(text, p->form.separator, size);
    if (p->row_line != p->line || !stop || memchr(text, quote, size))
        return false;
    for (; stop; text = stop + 1, stop = memchr(text, p->form.separator, end - text))
        end_cell((void *)text, stop - text, p);
    end_cell((void *)text, end - text, p);
    end_row('\n', p);
    return true;
}

/* Gives the parser the segment's whole lines. False if it refuses one. */
static bool feed(parsing *p, struct csv_parser *parser, unsigned char quote)
{
    const text_file *file = p->file;
    p->line = p->form.first_line - 1;
    for (const char *at = file->text + p->form.start; p->status == GRAFT_OK && *at;) {
        size_t size = line_length(p, at);
        if (file->rest && !at[size]) // even its CR may lack an LF
            break;
        p->line++;
        p->row_line = p->row_line ? p->row_line : p->line;
        if (!split_plain_row(p, at, size, quote) &&
            csv_parse(parser, at, size, end_cell, end_row, p) != size)
            return false;
        at += size;
        if (!p->row_line)
            p->grid->last = (line){.next = at - file->text, .number = p->line};
    }
    return true;
}

static size_t bytes_left(const parsing *p)
{
    return p->file->length - p->grid->last.next;
}

/* A row that the segment does not end is left for the next. `open_line` is set to the line of that
 * row, or of one that is refused; else to 0. */
static graft_status parse(parsing p, unsigned char quote, int64_t *open_line)
{
    struct csv_parser parser;
    begin(&p);
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, p.form.separator);
    csv_set_quote(&parser, quote);
    csv_set_blk_size(&parser, 1 << 16);
    if (!p.form.cr_ends_rows && strchr(p.file->text, '\r')) {
        csv_set_term_func(&parser, is_line_feed);
        csv_set_space_func(&parser, is_space_or_cr);
    }
    if (p.form.lacks_corner && !p.grid->held_rows)
        end_cell("", 0, &p);
    bool parsed = feed(&p, &parser, quote);
    if (parsed && p.status == GRAFT_OK)
        parsed = p.file->rest ? !p.row_line || bytes_left(&p) <= LONGEST_LINE
                              : csv_fini(&parser, end_cell, end_row, &p) == 0;
    if (!parsed && p.status == GRAFT_OK)
        p.status = csv_error(&parser) > CSV_EPARSE
                       ? OUT_OF_MEMORY(p.in->context)
                       : FAIL(p.in->context, DATA, "a stray or unclosed quote: " QUOTE_REMEDY);
    csv_free(&parser);
    p.grid->cells.count -= p.cells;
    *open_line = p.row_line;
    return locate(p.in, p.status, "line", p.row_line);
}

/* The line of the first row that has one, or 0. A long row counts before its end is seen. */
static int64_t find_line_break(const parsing *p, int64_t open_line)
{
    const table *grid = p->grid;
    for (int32_t cell = grid->held_rows * grid->columns; cell < grid->cells.count; cell++)
        if (strpbrk(list_at(&grid->cells, cell), p->form.cr_ends_rows ? "\r\n" : "\n"))
            return grid->lines[cell / grid->columns];
    return bytes_left(p) > LONG_ROW ? open_line : 0;
}

/* Tab-separated files come in two dialects: quoted as CSV is, or with quotes as plain text. Two
 * stray quotes would pass as one long cell in the first, so it loses if every line is a whole row.
 */
static graft_status choose_quoting(parsing p)
{
    table *grid = p.grid;
    int64_t at;
    graft_status plain = parse(p, NO_QUOTE, &at);
    int32_t plain_rows = grid->rows;
    bool lines_are_rows = plain == GRAFT_OK && grid->columns > 1;
    graft_status quoted = parse(p, '"', &at);
    bool plain_is_better = quoted == GRAFT_OK ? lines_are_rows && (at = find_line_break(&p, at))
                                              : plain == GRAFT_OK || plain_rows > grid->rows;
    if (plain == GRAFT_ERROR_MEMORY || quoted == GRAFT_ERROR_MEMORY)
        return OUT_OF_MEMORY(p.in->context);
    if (plain_is_better && grid->quotes == QUOTES_LIKELY_CSV)
        return locate(p.in,
                      FAIL(p.in->context, DATA,
                           "its quotes look like plain text, but those of earlier lines were read "
                           "as CSV's: " QUOTE_REMEDY),
                      "line", at);
    if (plain_is_better) {
        grid->quotes = quoted == GRAFT_OK ? QUOTES_LIKELY_PLAIN : QUOTES_PLAIN;
        return parse(p, NO_QUOTE, &at);
    }
    if (plain != GRAFT_OK)
        grid->quotes = QUOTES_CSV;
    else if (memchr(p.file->text + p.form.start, '"', grid->last.next - p.form.start))
        grid->quotes = QUOTES_LIKELY_CSV;
    return quoted;
}

static graft_status parse_tabs(parsing p)
{
    quoting known = p.grid->quotes;
    int64_t at;
    bool has_quotes = strchr(p.file->text, '"');
    if (has_quotes && (known == QUOTES_UNSEEN || known == QUOTES_LIKELY_CSV))
        return choose_quoting(p);
    graft_status status = parse(p, known == QUOTES_CSV ? '"' : NO_QUOTE, &at);
    if (status == GRAFT_ERROR_DATA && known == QUOTES_LIKELY_PLAIN && has_quotes)
        set_message(p.in->context,
                    "%s (quotes are plain text here, as those of earlier lines joined whole rows)",
                    graft_message(p.in->context));
    return status;
}

static graft_status parse_spaces(parsing p)
{
    begin(&p);
    while (p.status == GRAFT_OK && next_line(p.file, &p.grid->last)) {
        const char *word;
        line at = p.grid->last;
        p.row_line = at.number;
        for (size_t length; next_word(&at, &word, &length);)
            end_cell((void *)word, length, &p);
        end_row(0, &p);
    }
    return locate(p.in, p.status, "line", p.row_line);
}

/* Such as 0,5 or 12,25. In 1,200 the comma could separate thousands. */
static bool shows_decimal_comma(const char *cell)
{
    cell += *cell == '-';
    if (*cell < '0' || *cell > '9' || !strchr(cell, ','))
        return false;
    size_t whole = strspn(cell, "0123456789");
    if (cell[whole] != ',')
        return false;
    size_t fraction = strspn(cell + whole + 1, "0123456789");
    return fraction && !cell[whole + 1 + fraction] && (fraction != 3 || whole > 3 || *cell == '0');
}

graft_status parse_csv(reader *in, const text_file *file, dialect form, bool keep_blanks,
                       table *grid)
{
    parsing p = {.in = in, .file = file, .form = form, .keep_blanks = keep_blanks, .grid = grid};
    int64_t open_line;
    grid->held_rows = grid->rows > 0;
    grid->has_more = file->rest;
    TRY(form.separator == '\t'  ? parse_tabs(p)
        : form.separator == ' ' ? parse_spaces(p)
                                : parse(p, '"', &open_line));
    grid->has_decimal_commas |= form.separator == ';';
    for (int32_t cell = 0; !grid->has_decimal_commas && cell < grid->cells.count; cell++)
        grid->has_decimal_commas = shows_decimal_comma(list_at(&grid->cells, cell));
    return GRAFT_OK;
}
