// Loaded with LD_PRELOAD, this counts the calls by which SQLite, Foundation and the library change files.
//
//   KILL_AT=n   The process gets SIGKILL in place of the nth call.
//   FULL_AT=n   From the nth call that needs room on the disk, each such call fails with ENOSPC.
//   FAIL_AT=n   The nth call that needs room fails with EIO, and all others work.
//
// The first fault prints "fault" and the call's name. A program can also call set_fault, to choose what is counted.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

static atomic_long calls, killAt, fullAt, failAt;

__attribute__((constructor)) static void readSettings(void) {
    killAt = setting("KILL_AT");
    fullAt = setting("FULL_AT");
    failAt = setting("FAIL_AT");
}

// Counts anew, towards a fault with one of the names above, or towards none if n is 0. Says whether the last one came.
bool set_fault(const char *name, long n) {
    long last = killAt + fullAt + failAt;
    bool came = last && calls >= last;
    killAt = strcmp(name, "KILL_AT") ? 0 : n;
    fullAt = strcmp(name, "FULL_AT") ? 0 : n;
    failAt = strcmp(name, "FAIL_AT") ? 0 : n;
    calls = 0;
    return came;
}

static bool fails(const char *call, bool needsRoom) {
    if (!killAt && !needsRoom) return false;
    long count = ++calls;
    if (count == killAt || count == fullAt || count == failAt) dprintf(STDOUT_FILENO, "fault %s\n", call);
    if (count == killAt) kill(getpid(), SIGKILL);
    if (count != failAt && (!fullAt || count < fullAt)) return false;
    errno = fullAt ? ENOSPC : EIO;
    return true;
}

static bool isFile(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

static bool exists(const char *path) { return access(path, F_OK) == 0; }

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define HOOK(type, name, parameters, arguments, counts, needsRoom) \
    type name parameters { return (counts) && fails(#name, needsRoom) ? -1 : REAL(name) arguments; }

HOOK(ssize_t, write, (int f, const void *b, size_t n), (f, b, n), isFile(f), true)
HOOK(ssize_t, pwrite, (int f, const void *b, size_t n, off_t at), (f, b, n, at), true, true)
HOOK(ssize_t, pwrite64, (int f, const void *b, size_t n, off64_t at), (f, b, n, at), true, true)
HOOK(int, ftruncate, (int f, off_t n), (f, n), true, false)
HOOK(int, ftruncate64, (int f, off64_t n), (f, n), true, false)
HOOK(int, mkdir, (const char *path, mode_t mode), (path, mode), !exists(path), true)
HOOK(int, link, (const char *old, const char *new), (old, new), true, true)
HOOK(int, rename, (const char *old, const char *new), (old, new), true, true)
HOOK(int, unlink, (const char *path), (path), exists(path), false)
HOOK(int, rmdir, (const char *path), (path), true, false)
HOOK(int, remove, (const char *path), (path), exists(path), false)
HOOK(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags), true, false)

// What a process has written outlives it, flushed or not, so there is no need to wait for the disk.
int fsync(int descriptor) { return fails("fsync", true) ? -1 : 0; }
int fdatasync(int descriptor) { return fails("fdatasync", true) ? -1 : 0; }

#define HOOK_OPEN(name) \
    int name(const char *path, int flags, ...) { \
        va_list rest; \
        va_start(rest, flags); \
        mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0; \
        va_end(rest); \
        return flags & O_CREAT && !exists(path) && fails("open", true) ? -1 : REAL(name)(path, flags, mode); \
    }

HOOK_OPEN(open)
HOOK_OPEN(open64)
