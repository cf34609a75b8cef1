/* The accelerated clock, loaded into every process of a pool through /etc/ld.so.preload.
 *
 * pool time = epoch + (real time - epoch) * rate, with both numbers read once from a file.
 * Processes share nothing and take no lock, because the harness stops and kills them at will.
 * Without the file, or at rate 1, every call passes through.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifndef CLOCK_FILE
#define CLOCK_FILE "/etc/htcondor-chaos/clock" /* "EPOCH RATE", two whole numbers */
#endif
#define BILLION 1000000000
#define REAL(name) ({ static __typeof__(name) *next; if (!next) next = dlsym(RTLD_NEXT, #name); next; })

typedef struct timespec span;
static int64_t rate; /* 0 until the file is read */
static span wall_epoch, steady_epoch;

static span carried(int64_t seconds, int64_t nanoseconds) {
    int64_t carry = nanoseconds / BILLION - (nanoseconds % BILLION < 0);
    return (span){seconds + carry, nanoseconds - carry * BILLION};
}

static span plus(span a, span b) { return carried(a.tv_sec + b.tv_sec, a.tv_nsec + b.tv_nsec); }
static span minus(span a, span b) { return carried(a.tv_sec - b.tv_sec, a.tv_nsec - b.tv_nsec); }

/* Other libraries' constructors may ask the time before ours has run. */
__attribute__((constructor)) static void load(void) {
    if (rate) return;
    int saved = errno, file = open(CLOCK_FILE, O_RDONLY | O_CLOEXEC);
    char text[64] = {0}, *at = text;
    int64_t numbers[2] = {0, 0};
    if (file >= 0) {
        if (read(file, text, sizeof text - 1) < 0) text[0] = 0;
        close(file);
    }
    for (int i = 0; i < 2; i++, at += *at == ' ')
        while (*at >= '0' && *at <= '9') numbers[i] = numbers[i] * 10 + (*at++ - '0');
    span wall, steady;
    REAL(clock_gettime)(CLOCK_REALTIME, &wall);
    REAL(clock_gettime)(CLOCK_MONOTONIC, &steady);
    wall_epoch = (span){numbers[0], 0};
    steady_epoch = minus(steady, minus(wall, wall_epoch));
    rate = numbers[1] > 1 ? numbers[1] : 1;
    errno = saved;
}

/* A span of real time as the pool sees it. It saturates rather than wraps. */
static span longer(span real) {
    if (real.tv_sec > INT64_MAX / 2 / rate) return (span){INT64_MAX / 2, 0};
    return carried(real.tv_sec * rate, real.tv_nsec * rate);
}

/* A span of pool time in real time, rounded up so that no wait ends early. An invalid one stays invalid. */
static span shorter(span pool) {
    load();
    if (pool.tv_sec < 0 || pool.tv_nsec < 0 || pool.tv_nsec >= BILLION) return pool;
    return carried(pool.tv_sec / rate, (pool.tv_sec % rate * BILLION + pool.tv_nsec + rate - 1) / rate);
}

static int shorter_count(int pool) {
    load();
    return pool > 0 ? (pool + rate - 1) / rate : pool;
}

/* NULL for the clocks that stay real, such as CPU time. */
static const span *epoch_of(clockid_t clock) {
    load();
    if (rate == 1) return NULL;
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) return &wall_epoch;
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE ? &steady_epoch : NULL;
}

static span real_deadline(clockid_t clock, span pool) {
    const span *epoch = epoch_of(clock);
    if (!epoch || pool.tv_sec < epoch->tv_sec || pool.tv_nsec < 0 || pool.tv_nsec >= BILLION) return pool;
    if (pool.tv_sec > INT64_MAX / 2) return pool;
    return plus(*epoch, shorter(minus(pool, *epoch)));
}

int clock_gettime(clockid_t clock, span *now) {
    const span *epoch = epoch_of(clock);
    if (!epoch) return REAL(clock_gettime)(clock, now);
    /* The coarse clocks would tick in steps of `rate` jiffies and trail the fine ones. */
    int status = REAL(clock_gettime)(epoch == &wall_epoch ? CLOCK_REALTIME : CLOCK_MONOTONIC, now);
    if (status == 0) *now = plus(*epoch, longer(minus(*now, *epoch)));
    return status;
}

int clock_nanosleep(clockid_t clock, int flags, const span *wanted, span *left) {
    if (!epoch_of(clock) || !wanted) return REAL(clock_nanosleep)(clock, flags, wanted, left);
    span real = flags & TIMER_ABSTIME ? real_deadline(clock, *wanted) : shorter(*wanted);
    int error = REAL(clock_nanosleep)(clock, flags, &real, left);
    if (error == EINTR && left && !(flags & TIMER_ABSTIME)) *left = longer(*left);
    return error;
}

#include "derived.h"

int select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout) {
    if (!timeout || timeout->tv_sec < 0 || timeout->tv_usec < 0)
        return REAL(select)(count, reads, writes, errors, timeout);
    span real = shorter(carried(timeout->tv_sec, timeout->tv_usec * 1000LL));
    real = carried(real.tv_sec, real.tv_nsec + 999);
    struct timeval wait = {real.tv_sec, real.tv_nsec / 1000};
    int ready = REAL(select)(count, reads, writes, errors, &wait);
    span left = longer((span){wait.tv_sec, wait.tv_usec * 1000});
    *timeout = (struct timeval){left.tv_sec, left.tv_nsec / 1000};
    return ready;
}

int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors, const span *timeout, const sigset_t *mask) {
    span real = timeout ? shorter(*timeout) : (span){0, 0};
    return REAL(pselect)(count, reads, writes, errors, timeout ? &real : NULL, mask);
}

int ppoll(struct pollfd *files, nfds_t count, const span *timeout, const sigset_t *mask) {
    span real = timeout ? shorter(*timeout) : (span){0, 0};
    return REAL(ppoll)(files, count, timeout ? &real : NULL, mask);
}

int poll(struct pollfd *files, nfds_t count, int milliseconds) {
    return REAL(poll)(files, count, shorter_count(milliseconds));
}

int epoll_wait(int file, struct epoll_event *events, int count, int milliseconds) {
    return REAL(epoll_wait)(file, events, count, shorter_count(milliseconds));
}

int sem_timedwait(sem_t *semaphore, const span *deadline) {
    span real = real_deadline(CLOCK_REALTIME, *deadline);
    return REAL(sem_timedwait)(semaphore, &real);
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const span *deadline) {
    span real = real_deadline(clock, *deadline);
    return REAL(sem_clockwait)(semaphore, clock, &real);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const span *deadline) {
    span real = real_deadline(clock, *deadline);
    return REAL(pthread_cond_clockwait)(condition, mutex, clock, &real);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const span *deadline) {
    /* Before glibc 2.36, dlsym gives the 2.2.5 variant, whose conditions have another layout. */
    static __typeof__(pthread_cond_timedwait) *next;
    if (!next) next = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
    if (!next) next = REAL(pthread_cond_timedwait);
    load();
    /* A condition doesn't tell its clock, but only wall time is anywhere near the epoch. */
    span real = real_deadline(deadline->tv_sec > wall_epoch.tv_sec / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC, *deadline);
    return next(condition, mutex, &real);
}

/* The kernel decides when a silent peer is dead, and it counts in real seconds. */
int setsockopt(int file, int level, int option, const void *value, socklen_t size) {
    int timed = option == TCP_KEEPIDLE || option == TCP_KEEPINTVL || option == TCP_USER_TIMEOUT;
    if (level != IPPROTO_TCP || !timed || !value || size < sizeof(int))
        return REAL(setsockopt)(file, level, option, value, size);
    int real = shorter_count(*(const int *)value);
    return REAL(setsockopt)(file, level, option, &real, sizeof real);
}
