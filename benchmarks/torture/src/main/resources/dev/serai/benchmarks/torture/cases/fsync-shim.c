// Preloaded into the broker's process. After each fsync it notes on the file how much of it is safe from a loss of power.
//
// SHIM_DIE_AT=n    kills the process just before its nth fsync
// SHIM_SKIP_LOG=1  answers every fsync of a write-ahead log without doing it
#define _GNU_SOURCE
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static atomic_int calls;

static int is_log(int fd) {
    char link[32], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path);
    return length > 4 && memcmp(path + length - 4, ".log", 4) == 0;
}

static int sync_and_note(long call, int fd) {
    const char *die_at = getenv("SHIM_DIE_AT");
    if (die_at && ++calls == atoi(die_at)) {
        kill(getpid(), SIGKILL);
    }
    if (getenv("SHIM_SKIP_LOG") && is_log(fd)) {
        return 0;
    }
    // What is written during the call is not covered by it.
    struct stat before;
    if (fstat(fd, &before) != 0 || syscall(call, fd) != 0) {
        return -1;
    }
    char size[24];
    int digits = snprintf(size, sizeof size, "%lld", (long long) before.st_size);
    return S_ISREG(before.st_mode) ? fsetxattr(fd, "user.synced", size, digits, 0) : 0;
}

int fsync(int fd) {
    return sync_and_note(SYS_fsync, fd);
}

int fdatasync(int fd) {
    return sync_and_note(SYS_fdatasync, fd);
}
