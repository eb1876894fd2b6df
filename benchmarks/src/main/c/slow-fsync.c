/* Preloaded into a JVM, makes each fsync take DELAY_NANOS longer, as on a cloud disk. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int slowly(long call, int fd) {
    struct timespec left = {.tv_nsec = DELAY_NANOS};
    while (nanosleep(&left, &left) == -1 && errno == EINTR) {
    }
    return (int) syscall(call, fd);
}

int fsync(int fd) {
    return slowly(SYS_fsync, fd);
}

int fdatasync(int fd) {
    return slowly(SYS_fdatasync, fd);
}
