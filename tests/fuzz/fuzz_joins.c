/* Two files of views and one of labels, with a form feed between them. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const option options[MOST_OPTIONS] = {{"labels", "labels.txt"},
                                                 {"labels", "labels.npy"},
                                                 {"no-header", "true"},
                                                 {"label", "1"},
                                                 {"id", "2"},
                                                 {"transpose", "true"},
                                                 {"keep", "1"},
                                                 {"group", "g"}};
    const char *names[] = {"a", "b"}, *paths[] = {"a.txt", "b.txt"};
    graft_context *context = context_with(options, bytes, size);
    const uint8_t *end = bytes + size - (size > 0);
    for (int i = 0; i < 2; i++) {
        const uint8_t *feed = memchr(bytes, '\f', end - bytes);
        write_input(paths[i], bytes, (feed ? feed : end) - bytes);
        bytes = feed ? feed + 1 : end;
    }
    write_input("labels.txt", bytes, end - bytes);
    write_input("labels.npy", bytes, end - bytes);

    graft_data *data;
    REQUIRE(graft_data_new(context, NULL, &data) == GRAFT_OK);
    if (graft_data_read_views(context, data, names, paths, 2, GRAFT_ROWS_TRAINING) == GRAFT_OK &&
        graft_data_read_views(context, data, names, paths, 2, GRAFT_ROWS_TEST) == GRAFT_OK &&
        graft_data_split(context, data) == GRAFT_OK)
        check_rows(data);
    graft_data_free(data);
    graft_context_free(context);
    return 0;
}
