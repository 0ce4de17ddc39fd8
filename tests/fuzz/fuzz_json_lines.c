/* JSON Lines. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const option options[MOST_OPTIONS] = {{"label", "a.b"}, {"features", "x"},
                                                 {"text", "text"}, {"keep", "1"},
                                                 {"group", "id"},  {"missing-label", ""}};
    fuzz_reader("input.jsonl", options, bytes, size);
    return 0;
}
