#include "host/eval/contingency.h"

#include <math.h>
#include <stdlib.h>

static int by_place(const void *first, const void *second)
{
    const graft_confusion *a = first, *b = second;
    return a->actual != b->actual ? a->actual - b->actual : a->predicted - b->predicted;
}

static int fullest_first(const void *first, const void *second)
{
    const graft_confusion *a = first, *b = second;
    return a->rows != b->rows ? (a->rows < b->rows ? 1 : -1) : by_place(a, b);
}

/* From a cell for each row to one for each pair of label and prediction. */
static void merge_cells(contingency *table)
{
    graft_confusion *cells = table->cells;
    qsort(cells, table->rows, sizeof *cells, by_place);
    for (int32_t i = 0; i < table->rows; i++)
        if (i && !by_place(&cells[table->cell_count - 1], &cells[i]))
            cells[table->cell_count - 1].rows++;
        else
            cells[table->cell_count++] = cells[i];
    qsort(cells, table->cell_count, sizeof *cells, fullest_first);
}

contingency tabulate(arena *memory, outcomes rows)
{
    contingency table = {.rows = rows.rows,
                         .classes = rows.classes,
                         .counts = ON_HOST(memory, class_counts, rows.classes),
                         .cells = ON_HOST(memory, graft_confusion, rows.rows)};
    if (memory->failed)
        return table;
    for (int32_t i = 0; i < rows.rows; i++) {
        int32_t actual = rows.actual[i], predicted = rows.predicted[i];
        table.cells[i] = (graft_confusion){actual, predicted, 1};
        table.counts[actual].actual++;
        table.counts[predicted].predicted++;
        table.counts[actual].right += actual == predicted;
    }
    merge_cells(&table);
    return table;
}

double f1_of(const class_counts *counts)
{
    return share_of(2 * counts->right, counts->actual + counts->predicted);
}

double accuracy_of(const contingency *table)
{
    int64_t right = 0;
    for (int32_t c = 0; c < table->classes; c++)
        right += table->counts[c].right;
    return share_of(right, table->rows);
}

double macro_f1_of(const contingency *table)
{
    double sum = 0;
    int32_t present = 0;
    for (const class_counts *c = table->counts; c < table->counts + table->classes; c++) {
        sum += f1_of(c);
        present += c->actual + c->predicted > 0;
    }
    return sum / present;
}

static double entropy_term(int64_t rows, int64_t all)
{
    return rows ? -share_of(rows, all) * log(share_of(rows, all)) : 0;
}

double nmi_of(const contingency *table)
{
    double apart = 0, together = 0; // H(actual) + H(predicted), and H(actual, predicted)
    for (const class_counts *c = table->counts; c < table->counts + table->classes; c++)
        apart += entropy_term(c->actual, table->rows) + entropy_term(c->predicted, table->rows);
    for (int32_t i = 0; i < table->cell_count; i++)
        together += entropy_term(table->cells[i].rows, table->rows);
    return apart > 0 ? fmax(0, fmin(2 * (apart - together) / apart, 1)) : 1;
}

static int64_t pairs_among(int64_t rows)
{
    return rows * (rows - 1) / 2;
}

double jaccard_of(const contingency *table)
{
    int64_t in_each = 0, in_both = 0;
    for (const class_counts *c = table->counts; c < table->counts + table->classes; c++)
        in_each += pairs_among(c->actual) + pairs_among(c->predicted);
    for (int32_t i = 0; i < table->cell_count; i++)
        in_both += pairs_among(table->cells[i].rows);
    return in_each ? share_of(in_both, in_each - in_both) : 1;
}
