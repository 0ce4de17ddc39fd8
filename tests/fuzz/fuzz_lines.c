/* Plain text, fastText, and telling formats apart by their first lines. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const option options[MOST_OPTIONS] = {
        {"format", "fasttext"}, {"format", "text"},        {"labels", "unread"},
        {"keep", "text,label"}, {"encoding", "shift_jis"}, {"no-header", "true"},
        {"label", "1"}};
    fuzz_reader("input.txt", options, bytes, size);
    return 0;
}
