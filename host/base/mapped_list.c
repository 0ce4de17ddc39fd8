#include "host/base/mapped_list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LEAST_GROWTH = 1 << 18 };

typedef struct {
    scratch file;
    void *memory;
} mapping;

struct list_files {
    mapping bytes, ends;
};

/* The space is allocated now, as a full disk would otherwise show as SIGBUS. */
static bool grow(mapping *map, int64_t needed)
{
    scratch *file = &map->file;
    int64_t size = needed + needed / 4 + LEAST_GROWTH;
    if (map->memory && needed <= file->size)
        return true;
    if (!scratch_open(file) ||
        (file->error = posix_fallocate(fileno(file->stream), file->size, size - file->size)))
        return false;
    void *memory =
        map->memory ? mremap(map->memory, file->size, size, MREMAP_MAYMOVE)
                    : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file->stream), 0);
    if (memory == MAP_FAILED) {
        file->error = errno;
        return false;
    }
    map->memory = memory;
    file->size = size;
    return true;
}

bool mapped_reserve(string_list *list, int64_t bytes, int64_t count)
{
    struct list_files *files = list->files;
    bool grown = grow(&files->bytes, bytes) && grow(&files->ends, count * (int64_t)sizeof(int64_t));
    list->bytes = files->bytes.memory;
    list->ends = files->ends.memory;
    return grown;
}

int list_disk_error(const string_list *list)
{
    const struct list_files *files = list->files;
    return !files ? 0 : files->bytes.file.error ? files->bytes.file.error : files->ends.file.error;
}

void list_release(const string_list *list)
{
    if (!list->files)
        return;
    madvise(list->bytes, list->files->bytes.file.size, MADV_DONTNEED);
    madvise(list->ends, list->files->ends.file.size, MADV_DONTNEED);
}

graft_status list_evict(graft_context *context, string_list *list)
{
    if (list->count && !list->files) {
        string_list moved = {.count = list->count, .files = calloc(1, sizeof *moved.files)};
        if (!moved.files || !mapped_reserve(&moved, list_bytes(list), list->count)) {
            int error = moved.files ? list_disk_error(&moved) : ENOMEM;
            list_free(&moved);
            return scratch_status(context, error);
        }
        memcpy(moved.bytes, list->bytes, list_bytes(list));
        memcpy(moved.ends, list->ends, list->count * sizeof *list->ends);
        list_free(list);
        *list = moved;
    }
    list_release(list);
    return GRAFT_OK;
}

static void unmap(mapping *map)
{
    if (map->memory)
        munmap(map->memory, map->file.size);
    scratch_close(&map->file);
}

void mapped_free(string_list *list)
{
    unmap(&list->files->bytes);
    unmap(&list->files->ends);
    free(list->files);
}
