/* Preloaded into the command, to make one of its calls fail. GRAFT_FAULT is a kind and the number
 * of a call, from 1, such as "fsync 2". With the number 0 nothing fails, and each call of the kind
 * adds a hash of its stack to the file GRAFT_FAULT_LOG; otherwise the call that fails does.
 *
 *   write       a write to a regular file fails with EIO
 *   full        that write and all later ones fail with ENOSPC
 *   read        a read from a regular file fails with EIO
 *   swap        before such a read, another process seems to rename next.h5 to model.h5
 *   fsync       of a regular file
 *   rename
 *   kill        SIGKILL comes before a write, fsync, rename or unlink
 *   allocation  one that the program makes itself, not one of its libraries
 *   device      an allocation on the emulated GPU, which asks `shim_fails` */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#undef fwrite_unlocked

/* The function that this one stands before. */
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(&(name)) _Atomic next;                                                   \
        if (!next)                                                                                 \
            next = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name);                                   \
        atomic_load(&next);                                                                        \
    })

#define ALLOCATION_FAILS() allocation_fails((uintptr_t)__builtin_return_address(0))

enum { DEEPEST_STACK = 64 };

static char chosen_kind[16];
static long chosen_call;
static atomic_long calls;
static int log_file = -1;
static uintptr_t program_start, program_end;

static int find_program(struct dl_phdr_info *first, size_t size, void *user)
{
    for (const ElfW(Phdr) *part = first->dlpi_phdr; part < first->dlpi_phdr + first->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && (part->p_flags & PF_X)) {
            program_start = first->dlpi_addr + part->p_vaddr;
            program_end = program_start + part->p_memsz;
        }
    return 1;
}

__attribute__((constructor)) static void begin(void)
{
    const char *fault = getenv("GRAFT_FAULT"), *log = getenv("GRAFT_FAULT_LOG");
    if (!fault || !log)
        return;
    backtrace(&(void *){NULL}, 1); // the first call loads a library
    dl_iterate_phdr(find_program, NULL);
    log_file = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    chosen_call = strtol(fault + strcspn(fault, " "), NULL, 10);
    snprintf(chosen_kind, sizeof chosen_kind, "%.*s", (int)strcspn(fault, " "), fault);
    unsetenv("GRAFT_FAULT"); // not for its children
}

static bool is_in_program(uintptr_t address)
{
    return address >= program_start && address < program_end;
}

static void log_stack(void)
{
    void *frames[DEEPEST_STACK];
    char line[32];
    unsigned long hash = 0;
    for (int i = backtrace(frames, DEEPEST_STACK) - 1; i >= 0; i--)
        if (is_in_program((uintptr_t)frames[i]))
            hash = hash * 1000003 + ((uintptr_t)frames[i] - program_start);
    NEXT(write)(log_file, line, snprintf(line, sizeof line, "%lx\n", hash));
}

bool shim_fails(const char *kind)
{
    if (strcmp(kind, chosen_kind) != 0)
        return false;
    long call = ++calls;
    if (!chosen_call || call == chosen_call)
        log_stack();
    return call == chosen_call || (chosen_call && call > chosen_call && !strcmp(kind, "full"));
}

static bool fails_with(const char *kind, int error)
{
    if (!shim_fails(kind))
        return false;
    errno = error;
    return true;
}

/* ---- Files */

static void may_be_killed(void)
{
    if (shim_fails("kill"))
        raise(SIGKILL);
}

static bool is_own_file(int descriptor)
{
    struct stat file;
    return descriptor > STDERR_FILENO && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
}

static bool write_fails(int descriptor)
{
    if (!is_own_file(descriptor))
        return false;
    may_be_killed();
    return fails_with("write", EIO) || fails_with("full", ENOSPC);
}

/* The C library's own calls of `write` cannot be replaced, so this does what their failure does. */
static bool stream_fails(FILE *stream)
{
    if (!write_fails(fileno(stream)))
        return false;
    __fpurge(stream);
    stream->_flags |= _IO_ERR_SEEN;
    return true;
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return write_fails(fd) ? -1 : NEXT(write)(fd, buf, n);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return write_fails(fd) ? -1 : NEXT(pwrite)(fd, buf, n, offset);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    return write_fails(fd) ? -1 : NEXT(pwrite64)(fd, buf, n, offset);
}

size_t fwrite(const void *ptr, size_t size, size_t n, FILE *s)
{
    return size && n && stream_fails(s) ? 0 : NEXT(fwrite)(ptr, size, n, s);
}

size_t fwrite_unlocked(const void *ptr, size_t size, size_t n, FILE *stream)
{
    return size && n && stream_fails(stream) ? 0 : NEXT(fwrite_unlocked)(ptr, size, n, stream);
}

int fflush(FILE *stream)
{
    return stream && __fpending(stream) && stream_fails(stream) ? EOF : NEXT(fflush)(stream);
}

int posix_fallocate(int fd, off_t offset, off_t len)
{
    return write_fails(fd) ? errno : NEXT(posix_fallocate)(fd, offset, len);
}

static bool read_fails(int descriptor)
{
    if (!is_own_file(descriptor))
        return false;
    if (shim_fails("swap"))
        NEXT(rename)("next.h5", "model.h5");
    return fails_with("read", EIO);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    return read_fails(fd) ? -1 : NEXT(read)(fd, buf, nbytes);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    return read_fails(fd) ? -1 : NEXT(pread)(fd, buf, nbytes, offset);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
    return read_fails(fd) ? -1 : NEXT(pread64)(fd, buf, nbytes, offset);
}

int fsync(int fd)
{
    may_be_killed();
    return is_own_file(fd) && fails_with("fsync", EIO) ? -1 : NEXT(fsync)(fd);
}

int rename(const char *old, const char *new)
{
    may_be_killed();
    return fails_with("rename", EIO) ? -1 : NEXT(rename)(old, new);
}

int unlink(const char *name)
{
    may_be_killed();
    return NEXT(unlink)(name);
}

/* ---- Memory */

static bool allocation_fails(uintptr_t caller)
{
    return is_in_program(caller) && fails_with("allocation", ENOMEM);
}

void *malloc(size_t size)
{
    return ALLOCATION_FAILS() ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return ALLOCATION_FAILS() ? NULL : NEXT(calloc)(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return ALLOCATION_FAILS() ? NULL : NEXT(realloc)(ptr, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return ALLOCATION_FAILS() ? NULL : NEXT(reallocarray)(ptr, nmemb, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return ALLOCATION_FAILS() ? NULL : NEXT(aligned_alloc)(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return ALLOCATION_FAILS() ? ENOMEM : NEXT(posix_memalign)(memptr, alignment, size);
}

char *strdup(const char *s)
{
    return ALLOCATION_FAILS() ? NULL : NEXT(strdup)(s);
}

char *strndup(const char *string, size_t n)
{
    return ALLOCATION_FAILS() ? NULL : NEXT(strndup)(string, n);
}
