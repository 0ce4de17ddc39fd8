#include "host/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* /tmp is often memory itself. */
static const char *folder(void)
{
    const char *named = getenv("TMPDIR");
    return named && *named ? named : "/var/tmp";
}

bool scratch_open(scratch *file)
{
    char path[PATH_MAX];
    if (file->stream || file->error)
        return !file->error;
    snprintf(path, sizeof path, "%s/graft-XXXXXX", folder());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0 && unlink(path) == 0)
        file->stream = fdopen(descriptor, "w+");
    file->error = file->stream ? 0 : errno;
    if (descriptor >= 0 && !file->stream)
        close(descriptor);
    return !file->error;
}

void scratch_append(scratch *file, const void *bytes, size_t size)
{
    if (scratch_open(file) && size && fwrite_unlocked(bytes, size, 1, file->stream) != 1)
        file->error = errno;
    file->size += (int64_t)size;
}

graft_status scratch_flush(graft_context *context, scratch *file)
{
    if (scratch_open(file) && fflush(file->stream) != 0)
        file->error = errno;
    return scratch_status(context, file->error);
}

int scratch_read(const scratch *file, int64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t more =
            pread(fileno(file->stream), (char *)bytes + done, size - done, offset + (int64_t)done);
        if (more <= 0)
            return more ? errno : EIO;
        done += more;
    }
    return 0;
}

graft_status scratch_status(graft_context *context, int error)
{
    if (error == ENOMEM)
        return OUT_OF_MEMORY(context);
    return error ? FAIL(context, FILE,
                        "cannot keep the rows that do not fit in memory in %s: %s; set TMPDIR to a "
                        "folder with room, or raise --memory",
                        folder(), strerror(error))
                 : GRAFT_OK;
}

void scratch_close(scratch *file)
{
    if (file->stream)
        fclose(file->stream);
    *file = (scratch){0};
}
