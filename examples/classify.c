/* classify TRAINING NEW: trains on one file, and prints a label for each row of another.
 *
 *   cc classify.c $(pkg-config --cflags --libs graft) -o classify */
#include <stdlib.h>

#include <graft.h>

int main(int argc, char **argv)
{
    graft_context *context = argc == 3 ? graft_context_new() : NULL;
    graft_data *training = NULL, *rows = NULL;
    graft_model *model = NULL;
    if (!context)
        return EXIT_FAILURE;

    int failed = graft_set(context, "seed", "1") || graft_data_new(context, NULL, &training) ||
                 graft_data_read(context, training, argv[1], GRAFT_ROWS_TRAINING) ||
                 graft_train(context, training, NULL, &model) ||
                 graft_data_new(context, model, &rows) ||
                 graft_data_read(context, rows, argv[2], GRAFT_ROWS_UNLABELLED);
    int classes = failed ? 0 : graft_model_classes(model);
    float *chances = failed ? NULL : calloc(graft_data_rows(rows), classes * sizeof(float));
    failed = !chances || graft_predict(context, model, rows, chances);
    if (failed)
        fprintf(stderr, "classify: %s\n", graft_message(context));

    for (int64_t row = 0; !failed && row < graft_data_rows(rows); row++) {
        int best = 0;
        for (int c = 1; c < classes; c++)
            best = chances[row * classes + c] > chances[row * classes + best] ? c : best;
        printf("%s %s\n", graft_data_id(rows, row), graft_model_class(model, best));
    }
    free(chances);
    graft_data_free(rows);
    graft_data_free(training);
    graft_model_free(model);
    graft_context_free(context);
    return failed;
}
