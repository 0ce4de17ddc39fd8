/* NumPy arrays. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const option options[MOST_OPTIONS] = {{"labels", "unread"}, {"transpose", "true"}};
    fuzz_reader("input.npy", options, bytes, size);
    return 0;
}
