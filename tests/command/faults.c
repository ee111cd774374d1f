/* Preloaded into the command. It counts the calls that write, sync or rename a file, and at call FAULT_AT
 * does what FAULT names:
 *
 *   kill        half of the write, then SIGKILL
 *   term, int   raises that signal, then goes on
 *   fail        fails with EIO
 *   run         runs the shell command FAULT_COMMAND, then goes on
 *   nosync      from this call on, every sync fails
 *   short       from this call on, every write is cut short or interrupted
 *
 * With FAULT_LOG, each call appends its first letter to that file. With FAULT_TRACE, each write and sync
 * appends a line: the letter, the rank, the offset, the bytes and the path. With FAULT_BARE, the file system
 * has no locks, cannot reserve space or swap two names, and reports no size. FAULT_PAUSE slows each write by
 * microseconds. A written file whose path matches the pattern FAULT_CLOSE or FAULT_SYNC loses its contents
 * and fails at that call. With FAULT_INODES, the disk has that many free, and a folder that matches
 * FAULT_MKDIR uses up the last. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#pragma GCC visibility push(default)

static bool fault_is(const char* name) {
  const char* fault = getenv("FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

/* The number of calls since FAULT_AT: 0 for that call, negative before it. */
static long count_call(char letter) {
  static atomic_long calls;
  const char* log = getenv("FAULT_LOG");
  if (log != NULL) {
    const int file = open(log, O_WRONLY | O_APPEND | O_CREAT, 0666);
    if (write(file, &letter, 1) != 1) abort();
    close(file);
  }
  const char* at = getenv("FAULT_AT");
  return at == NULL ? -1 : ++calls - strtol(at, NULL, 10);
}

static void trace(char letter, int file, off_t offset, size_t bytes) {
  const char* log = getenv("FAULT_TRACE");
  if (log == NULL) return;
  char link[64];
  char path[1024] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0) abort();
  const int out = open(log, O_WRONLY | O_APPEND | O_CREAT, 0666);
  dprintf(out, "%c %s %ld %zu %s\n", letter, getenv("OMPI_COMM_WORLD_RANK"), (long)offset, bytes, path);
  close(out);
}

/* True if the call must fail. */
static bool inject(long since) {
  if (since != 0) return false;
  if (fault_is("kill")) raise(SIGKILL);
  if (fault_is("term")) raise(SIGTERM);
  if (fault_is("int")) raise(SIGINT);
  if (fault_is("run") && system(getenv("FAULT_COMMAND")) == -1) abort();
  errno = EIO;
  return fault_is("fail");
}

ssize_t pwritev(int file, const struct iovec* parts, int count, off_t offset) {
  const long since = count_call('w');
  size_t bytes = 0;
  for (int part = 0; part < count; ++part) bytes += parts[part].iov_len;
  trace('w', file, offset, bytes);
  if (since < 0 && getenv("FAULT_PAUSE") != NULL) usleep(strtol(getenv("FAULT_PAUSE"), NULL, 10));
  if (since == 0 && fault_is("kill"))
    syscall(SYS_pwrite64, file, parts->iov_base, parts->iov_len / 2, offset);
  if (inject(since)) return -1;
  if (since < 0 || !fault_is("short")) return syscall(SYS_pwritev, file, parts, count, offset, 0L);
  errno = EINTR;
  if (since % 5 == 4) return -1;
  if (count > 1 && since % 2 == 0) return syscall(SYS_pwritev, file, parts, count / 2, offset, 0L);
  return syscall(SYS_pwrite64, file, parts->iov_base, parts->iov_len - parts->iov_len / 8, offset);
}

ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return pwritev(file, &(struct iovec){(void*)data, size}, 1, offset);
}

ssize_t pwrite64(int file, const void* data, size_t size, off64_t offset) {
  return pwrite(file, data, size, offset);
}

static bool loses_contents(int file, const char* variable) {
  const char* pattern = getenv(variable);
  if (pattern == NULL || (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) return false;
  char link[64];
  char path[1024] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && fnmatch(pattern, path, 0) == 0 &&
         ftruncate(file, 0) == 0;
}

static int over_quota(void) {
  errno = EDQUOT;
  return -1;
}

int close(int file) {
  const bool lost = loses_contents(file, "FAULT_CLOSE");
  const int result = (int)syscall(SYS_close, file);
  return lost ? over_quota() : result;
}

static atomic_bool has_no_inodes;

int mkdir(const char* path, mode_t mode) {
  const char* pattern = getenv("FAULT_MKDIR");
  if (pattern == NULL || fnmatch(pattern, path, 0) != 0)
    return (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
  has_no_inodes = true;
  errno = ENOSPC;
  return -1;
}

/* A killed process loses nothing that it wrote, so the tests save the time of a real sync. */
int fsync(int file) {
  if (loses_contents(file, "FAULT_SYNC")) return over_quota();
  const long since = count_call('s');
  errno = EIO;
  if (inject(since) || (since >= 0 && fault_is("nosync"))) return -1;
  trace('s', file, 0, 0);
  return 0;
}

static bool is_bare(int error) {
  errno = error;
  return getenv("FAULT_BARE") != NULL;
}

int flock(int file, int how) { return is_bare(ENOSYS) ? -1 : (int)syscall(SYS_flock, file, how); }

int fallocate(int file, int mode, off_t offset, off_t bytes) {
  return is_bare(EOPNOTSUPP) ? -1 : (int)syscall(SYS_fallocate, file, mode, offset, bytes);
}

/* The C library would fall back on writes that cannot be seen from here. */
int posix_fallocate(int file, off_t offset, off_t bytes) {
  if (is_bare(0)) abort();
  return fallocate(file, 0, offset, bytes) == 0 ? 0 : errno;
}

int statvfs(const char* path, struct statvfs* status) {
  int (*next)(const char*, struct statvfs*) = NULL;
  *(void**)&next = dlsym(RTLD_NEXT, "statvfs");
  const int result = next(path, status);
  if (result == 0 && is_bare(0)) status->f_blocks = status->f_bfree = status->f_bavail = 0;
  if (result == 0 && getenv("FAULT_INODES") != NULL) {
    status->f_files = 1 << 20;
    status->f_favail = has_no_inodes ? 0 : strtol(getenv("FAULT_INODES"), NULL, 10);
  }
  return result;
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  if (flags != 0 && is_bare(EINVAL)) return -1;
  return inject(count_call('r')) ? -1 : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char* from, const char* to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }
