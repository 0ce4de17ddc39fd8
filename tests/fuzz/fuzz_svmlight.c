/* svmlight. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const option options[MOST_OPTIONS] = {
        {"index-base", "0"}, {"index-base", "1"}, {"missing-label", "0"}};
    fuzz_reader("input.svm", options, bytes, size);
    return 0;
}
