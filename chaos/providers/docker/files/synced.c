/* Notes how much of each file a node's own programs have synced, for the power cut.
 *
 * A sync on the machine underneath writes the node's disk too, and would save what the node never asked to.
 * It uses raw system calls, so that no other preloaded library takes the note for a write of the program's.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOTES "/etc/htcondor-chaos/synced"
#define REAL(name) ({ static __typeof__(name) *next; if (!next) next = dlsym(RTLD_NEXT, #name); next; })

/* All zeros stand for every file. */
typedef struct { uint64_t device, inode, generation, size; } note;

static void add(note one) {
    long notes = syscall(SYS_openat, AT_FDCWD, NOTES, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (notes < 0) return;
    syscall(SYS_write, notes, &one, sizeof one);
    syscall(SYS_close, notes);
}

static int noted(int file, int result) {
    int saved = errno;
    struct stat status;
    uint64_t generation = 0; /* inode numbers are used again */
    if (!result && !syscall(SYS_fstat, file, &status) && S_ISREG(status.st_mode) &&
        !syscall(SYS_ioctl, file, FS_IOC_GETVERSION, &generation))
        add((note){status.st_dev, status.st_ino, generation, status.st_size});
    errno = saved;
    return result;
}

int fsync(int file) { return noted(file, REAL(fsync)(file)); }
int fdatasync(int file) { return noted(file, REAL(fdatasync)(file)); }

int syncfs(int file) {
    add((note){0});
    return REAL(syncfs)(file);
}

void sync(void) {
    add((note){0});
    REAL(sync)();
}
