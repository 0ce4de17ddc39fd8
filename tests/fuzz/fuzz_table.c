/* CSV and TSV. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const option options[MOST_OPTIONS] = {
        {"no-header", "true"}, {"label", "1"},    {"text", "2-3"}, {"features", "v=2,x"},
        {"transpose", "true"}, {"format", "tsv"}, {"keep", "1-2"}, {"encoding", "utf-16"}};
    fuzz_reader("input.csv", options, bytes, size);
    return 0;
}
