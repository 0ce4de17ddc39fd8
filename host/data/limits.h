/* The most that graft reads. docs/data.md lists them. */
#ifndef GRAFT_LIMITS_H
#define GRAFT_LIMITS_H

enum {
    MOST_ROWS = 2000000000,
    MOST_VIEWS = 1000,
    MOST_COLUMNS = 2000000,   // of a table
    MOST_FEATURES = 20000000, // of a view
    MOST_CLASSES = 100000,
    LONGEST_LINE = 64 << 20, // bytes, as are the next two
    LONGEST_NAME = 1024,     // of a column
    LONGEST_LABEL = 4096,
    MOST_NESTING = 100,    // of JSON
    MOST_EXPANSION = 2000, // a binary file's declared values to its bytes; deflate reaches 1,032
};

#endif
