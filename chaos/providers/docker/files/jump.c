/* The clock that jumps, loaded into every process of a pool through /etc/ld.so.preload.
 *
 * pool time = real time + an offset that only the timekeeper raises, and only while every thread waits.
 * A thread that waits takes a seat: it posts its deadline there, and waits on the seat's FIFO beside its own files.
 * Nobody ever waits for a seat or a lock, because the harness stops and kills processes at will.
 * Without the shared folder, every call passes through.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "jump_page.h"
#include "jump_tcp.h"
#include "jump_timers.h"

#define MOST_FILES 4096 /* they are copied to the stack; a wait on more is left to the kernel */

/* An alarm outlives exec. */
__attribute__((constructor)) static void load(void) { hold_for_alarm(); }

/* Returns the seat's FIFO, or -1. The kernel frees the seat of a process that dies. */
static int take_seat(int *number) {
    static int last = -1;
    if (last < 0) last = real_time(CLOCK_MONOTONIC) / 1000 % SEATS;
    for (int tried = 0, first = last; seats && tried < 2 * SEATS; tried++) {
        int n = (first + tried) % SEATS;
        if (tried < SEATS && seats[n].deadline) continue;
        char path[] = JUMP_FOLDER "/000", *end = path + sizeof path, stale[64];
        end[-4] += n / 100, end[-3] += n / 10 % 10, end[-2] += n % 10;
        int fifo = open_own(path, O_RDWR);
        if (fifo < 0) break;
        if (!syscall(SYS_flock, fifo, LOCK_EX | LOCK_NB)) {
            syscall(SYS_read, fifo, stale, sizeof stale);
            return *number = last = n, fifo;
        }
        syscall(SYS_close, fifo);
    }
    return -1;
}

/* Like ppoll, but it may also return 0 before the deadline. `files` has room for one more. */
static int doze(struct pollfd *files, nfds_t count, moment deadline, const sigset_t *mask) {
    int saved = errno, real_speed = 0, seat = 0, fifo = -1, cancelling;
    for (nfds_t i = 0; i < count; i++) {
        moment due = tend(files[i].fd);
        real_speed |= due == AT_REAL_SPEED;
        deadline = least(deadline, due == AT_REAL_SPEED ? after(20 * MILLISECOND) : due);
    }
    int64_t left = deadline - pool_time();
    if (!real_speed && deadline != NEVER && left > 0 && (fifo = take_seat(&seat)) >= 0) {
        /* A little slack lets several sleepers share a jump. */
        seats[seat].latest = deadline + least(left / 16, SECOND / 4);
        seats[seat].deadline = deadline;
    }
    int known = fifo >= 0 || deadline == NEVER;
    span timeout = spanned(known ? left : least(left, SECOND));
    files[count] = (struct pollfd){fifo, POLLIN, 0};
    errno = saved;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &cancelling);
    int ready = syscall(SYS_ppoll, files, count + 1, deadline == NEVER ? NULL : &timeout, mask, 8L, known ? MARK : 0L);
    pthread_setcanceltype(cancelling, NULL);
    if (fifo >= 0) {
        saved = errno;
        seats[seat].deadline = 0;
        syscall(SYS_flock, fifo, LOCK_UN); /* another thread may have forked meanwhile */
        syscall(SYS_close, fifo);
        errno = saved;
    }
    return ready > 0 && files[count].revents ? ready - 1 : ready;
}

static int await_files(struct pollfd *files, nfds_t count, moment deadline, const sigset_t *mask) {
    int ready;
    while (!(ready = doze(files, count, deadline, mask)) && pool_time() < deadline) {}
    return ready;
}

int clock_gettime(clockid_t clock, span *time) {
    if (!jumps(clock)) return REAL(clock_gettime)(clock, time);
    /* The coarse clocks would trail a deadline that has passed on the fine ones. */
    *time = spanned(page->offset + real_time(is_wall(clock) ? CLOCK_REALTIME : CLOCK_MONOTONIC));
    return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const span *wanted, span *left) {
    if (!jumps(clock) || !wanted || !valid(wanted)) return REAL(clock_nanosleep)(clock, flags, wanted, left);
    moment deadline = flags & TIMER_ABSTIME ? counted(*wanted) : after(counted(*wanted));
    if (flags & TIMER_ABSTIME && is_wall(clock) && deadline != NEVER) {
        int64_t wall = real_time(CLOCK_REALTIME);
        deadline -= wall - real_time(CLOCK_MONOTONIC);
    }
    struct pollfd room;
    int saved = errno, error = await_files(&room, 0, deadline, NULL) ? errno : 0;
    if (error == EINTR && left && !(flags & TIMER_ABSTIME)) *left = spanned(deadline - pool_time());
    errno = saved;
    return error;
}

#include "derived.h"

static int is_ours(const span *timeout, nfds_t count) {
    return jumping() && count <= MOST_FILES && (!timeout || (valid(timeout) && counted(*timeout)));
}

static moment deadline_of(const span *timeout) { return timeout ? after(counted(*timeout)) : NEVER; }

static int poll_files(struct pollfd *files, nfds_t count, const span *timeout, const sigset_t *mask) {
    if (!is_ours(timeout, count)) return REAL(ppoll)(files, count, timeout, mask);
    moment deadline = deadline_of(timeout);
    int ready = count ? REAL(ppoll)(files, count, &(span){0, 0}, mask) : 0;
    if (ready) return ready;
    struct pollfd copy[count + 1];
    if (count) memcpy(copy, files, count * sizeof *files);
    ready = await_files(copy, count, deadline, mask);
    if (count) memcpy(files, copy, count * sizeof *files);
    return ready;
}

int ppoll(struct pollfd *files, nfds_t count, const span *timeout, const sigset_t *mask) {
    return poll_files(files, count, timeout, mask);
}

int poll(struct pollfd *files, nfds_t count, int milliseconds) {
    span timeout = spanned(milliseconds * MILLISECOND);
    return poll_files(files, count, milliseconds < 0 ? NULL : &timeout, NULL);
}

int __poll_chk(struct pollfd *files, nfds_t count, int milliseconds, size_t size) {
    return poll(files, count, milliseconds);
}

int epoll_pwait(int file, struct epoll_event *events, int count, int milliseconds, const sigset_t *mask) {
    if (!jumping()) return REAL(epoll_pwait)(file, events, count, milliseconds, mask);
    moment deadline = milliseconds < 0 ? NEVER : after(milliseconds * MILLISECOND);
    for (;;) {
        int ready = REAL(epoll_pwait)(file, events, count, 0, mask);
        if (ready || pool_time() >= deadline) return ready;
        if (doze((struct pollfd[2]){{file, POLLIN, 0}}, 1, deadline, mask) < 0) return -1;
    }
}

int epoll_wait(int file, struct epoll_event *events, int count, int milliseconds) {
    return epoll_pwait(file, events, count, milliseconds, NULL);
}

/* The waiting is done by ppoll, and the answer comes from the real call. Sets may be longer than an fd_set. */
static int select_files(int count, fd_set *sets[3], moment deadline, const sigset_t *mask) {
    static const short events[3] = {POLLIN, POLLOUT, POLLPRI};
    size_t words = (count + 63) / 64, used = 0;
    uint64_t asked[3][words + 1];
    for (int set = 0; set < 3; set++)
        for (size_t word = 0; word < words; word++) asked[set][word] = sets[set] ? ((uint64_t *)sets[set])[word] : 0;
    size_t most = 1; /* counted by hand, since the library is linked without libgcc */
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = asked[0][word] | asked[1][word] | asked[2][word]; bits; bits &= bits - 1) most++;
    struct pollfd files[most];
    for (int file = 0; file < count; file++) {
        short wanted = 0;
        for (int set = 0; set < 3; set++) wanted |= asked[set][file / 64] >> file % 64 & 1 ? events[set] : 0;
        if (wanted) files[used++] = (struct pollfd){file, wanted, 0};
    }
    for (;;) {
        int ready = REAL(pselect)(count, sets[0], sets[1], sets[2], &(span){0, 0}, mask);
        if (ready || pool_time() >= deadline) return ready;
        for (int set = 0; set < 3; set++)
            if (sets[set]) memcpy(sets[set], asked[set], words * 8);
        /* poll reports a hang-up even where select doesn't. */
        for (size_t i = 0; i < used; i++)
            if (files[i].revents & (POLLHUP | POLLERR | POLLNVAL)) files[i].fd = -1;
        if (doze(files, used, deadline, mask) < 0) return -1;
    }
}

int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors, const span *timeout, const sigset_t *mask) {
    if (!is_ours(timeout, count / 16) || count < 0) return REAL(pselect)(count, reads, writes, errors, timeout, mask);
    return select_files(count, (fd_set *[]){reads, writes, errors}, deadline_of(timeout), mask);
}

int select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout) {
    span wanted = {0, 0};
    if (timeout) wanted = (span){timeout->tv_sec + timeout->tv_usec / 1000000, timeout->tv_usec % 1000000 * 1000};
    if (!is_ours(timeout ? &wanted : NULL, count / 16) || count < 0) return REAL(select)(count, reads, writes, errors, timeout);
    moment deadline = deadline_of(timeout ? &wanted : NULL);
    int ready = select_files(count, (fd_set *[]){reads, writes, errors}, deadline, NULL);
    span left = spanned(deadline - pool_time());
    if (timeout) *timeout = (struct timeval){left.tv_sec, left.tv_nsec / 1000};
    return ready;
}
