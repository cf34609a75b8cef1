/* What a process shares with the timekeeper. chaos/pool/jumping/page.py has the other side. */

#ifndef JUMP_FOLDER
#define JUMP_FOLDER "/dev/htcondor-chaos-clock"
#endif
#define SEATS 512
#define MOST_OFF 255
#define MARK 0x6a756d70 /* the spare argument of a ppoll whose deadline the timekeeper knows */
#define SECOND 1000000000LL
#define MILLISECOND 1000000LL
#define NEVER INT64_MAX
#define REAL(name) ({ static __typeof__(name) *next; if (!next) next = dlsym(RTLD_NEXT, #name); next; })

typedef struct timespec span;
typedef int64_t moment; /* nanoseconds on the pool's monotonic clock */

static const volatile struct page {
    int64_t offset;   /* all jumps so far */
    moment disturbed; /* when a fault last began or ended */
    struct { int64_t address; moment since; } off[MOST_OFF]; /* the nodes that are switched off */
} *page;
static volatile struct seat { moment deadline, latest; } *seats;

/* Our own files are opened by system call, so that no other preloaded library counts them as the program's. */
static int open_own(const char *path, int flags) {
    return syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NONBLOCK);
}

static void *mapped(const char *path, int flags, size_t size) {
    int file = open_own(path, flags);
    if (file < 0) return NULL;
    void *memory = mmap(NULL, size, PROT_READ | (flags == O_RDWR ? PROT_WRITE : 0), MAP_SHARED, file, 0);
    syscall(SYS_close, file);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Other libraries' constructors may ask the time before ours has run. */
static int jumping(void) {
    static int loaded;
    if (!loaded) {
        int saved = errno;
        seats = mapped(JUMP_FOLDER "/seats", O_RDWR, SEATS * sizeof *seats);
        page = mapped(JUMP_FOLDER "/page", O_RDONLY, sizeof *page);
        loaded = 1;
        errno = saved;
    }
    return page != NULL;
}

static int valid(const span *time) { return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND; }

/* It saturates after a century. */
static int64_t counted(span time) { return time.tv_sec > 3200000000 ? NEVER : time.tv_sec * SECOND + time.tv_nsec; }
static span spanned(int64_t count) { return count > 0 ? (span){count / SECOND, count % SECOND} : (span){0, 0}; }
static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t real_time(clockid_t clock) {
    span time;
    REAL(clock_gettime)(clock, &time);
    return counted(time);
}

static moment pool_time(void) { return page->offset + real_time(CLOCK_MONOTONIC); }
static moment after(int64_t length) { return length == NEVER ? NEVER : pool_time() + length; }

static int is_wall(clockid_t clock) { return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE; }
static int jumps(clockid_t clock) {
    return (is_wall(clock) || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE) && jumping();
}

/* A deadline for the kernel, which knows of no jump. */
static span for_kernel(clockid_t clock, span deadline) {
    if (!jumps(clock) || !valid(&deadline) || counted(deadline) == NEVER) return deadline;
    int64_t real = counted(deadline) - page->offset;
    return spanned(real > 0 ? real : 1);
}
