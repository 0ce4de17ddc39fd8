/* The cells of a table with commas, semicolons, tabs or spaces between them. */
#include <csv.h>
#include <inttypes.h>
#include <string.h>

#include "host/read/table.h"

enum { NO_QUOTE = 0xFF }; // a byte that UTF-8 never has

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
                    grid->rows == 1 ? ", and remove any title" : "");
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

static graft_status parse(parsing p, unsigned char quote)
{
    struct csv_parser parser;
    table *grid = p.grid;
    grid->rows = grid->columns = grid->cells.count = grid->empty_rows = 0;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, p.form.separator);
    csv_set_quote(&parser, quote);
    csv_set_blk_size(&parser, 1 << 16);
    if (!p.form.cr_ends_rows) {
        csv_set_term_func(&parser, is_line_feed);
        csv_set_space_func(&parser, is_space_or_cr);
    }
    if (p.form.lacks_corner)
        end_cell("", 0, &p);
    bool parsed = true;
    p.line = p.form.first_line - 1;
    for (const char *at = p.file->text + p.form.start; parsed && p.status == GRAFT_OK && *at;) {
        size_t size = line_length(&p, at);
        p.line++;
        p.row_line = p.row_line ? p.row_line : p.line;
        parsed = csv_parse(&parser, at, size, end_cell, end_row, &p) == size;
        at += size;
    }
    if (p.status == GRAFT_OK && (!parsed || csv_fini(&parser, end_cell, end_row, &p) != 0))
        p.status = csv_error(&parser) != CSV_EPARSE
                       ? OUT_OF_MEMORY(p.in->context)
                       : FAIL(p.in->context, DATA,
                              "a stray or unclosed quote: put quotes around the whole cell, and "
                              "double those inside it");
    csv_free(&parser);
    return locate(p.in, p.status, "line", p.row_line);
}

static bool has_line_break(const parsing *p)
{
    for (int32_t cell = 0; cell < p->grid->cells.count; cell++)
        if (strpbrk(list_at(&p->grid->cells, cell), p->form.cr_ends_rows ? "\r\n" : "\n"))
            return true;
    return false;
}

/* Tab-separated files come in two dialects: quoted as CSV is, or with quotes as plain text. Two
 * stray quotes would pass as one long cell in the first, so it loses if every line is a whole row.
 */
static graft_status parse_tabs(parsing p)
{
    graft_status plain = parse(p, NO_QUOTE);
    int32_t plain_rows = p.grid->rows;
    bool lines_are_rows = plain == GRAFT_OK && p.grid->columns > 1;
    if (!strchr(p.file->text, '"'))
        return plain;
    graft_status quoted = parse(p, '"');
    bool plain_is_better = quoted == GRAFT_OK ? lines_are_rows && has_line_break(&p)
                                              : plain == GRAFT_OK || plain_rows > p.grid->rows;
    return plain_is_better ? parse(p, NO_QUOTE) : quoted;
}

static graft_status parse_spaces(parsing p)
{
    line at = {.next = p.form.start, .number = p.form.first_line - 1};
    while (p.status == GRAFT_OK && next_line(p.file, &at)) {
        const char *word;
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
    size_t whole = strspn(cell, "0123456789");
    if (!whole || cell[whole] != ',')
        return false;
    size_t fraction = strspn(cell + whole + 1, "0123456789");
    return fraction && !cell[whole + 1 + fraction] && (fraction != 3 || whole > 3 || *cell == '0');
}

graft_status parse_csv(reader *in, const text_file *file, dialect form, bool keep_blanks,
                       table *grid)
{
    parsing p = {.in = in, .file = file, .form = form, .keep_blanks = keep_blanks, .grid = grid};
    TRY(form.separator == '\t'  ? parse_tabs(p)
        : form.separator == ' ' ? parse_spaces(p)
                                : parse(p, '"'));
    grid->has_decimal_commas = form.separator == ';';
    for (int32_t cell = 0; !grid->has_decimal_commas && cell < grid->cells.count; cell++)
        grid->has_decimal_commas = shows_decimal_comma(list_at(&grid->cells, cell));
    return GRAFT_OK;
}
