/* A wall clock that is wrong by some seconds, loaded ahead of the accelerated clock.
 *
 * Every process maps the one number in SKEW_FILE, so a change reaches all of them at once.
 * The harness's own processes keep the pool's time, which makes them witnesses.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SKEW_FILE "/etc/htcondor-chaos/skew"
#define NEXT(name) ({ static __typeof__(name) *next; if (!next) next = dlsym(RTLD_NEXT, #name); next; })
#define ONLY_WALL_TIME 500000000 /* A condition doesn't tell its clock, but no steady one counts this far. */

typedef struct timespec span;
static const int64_t none;
static const volatile int64_t *skew = &none;

static int starts(const char *text, const char *prefix) {
    while (*prefix && *text == *prefix) text++, prefix++;
    return !*prefix;
}

__attribute__((constructor)) static void load(int count, char **words) {
    for (int i = 1; i < count; i++)
        if (starts(words[i], "# htcondor-chaos agent") || starts(words[i], "/var/lib/htcondor-chaos/")) return;
    int saved = errno, file = open(SKEW_FILE, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        void *shared = mmap(NULL, sizeof *skew, PROT_READ, MAP_SHARED, file, 0);
        if (shared != MAP_FAILED) skew = shared;
        close(file);
    }
    errno = saved;
}

static int is_wall(clockid_t clock) { return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE; }

static span true_deadline(int wall, span skewed) {
    if (wall && skewed.tv_sec > ONLY_WALL_TIME && skewed.tv_sec < INT64_MAX / 2) skewed.tv_sec -= *skew;
    return skewed;
}

int clock_gettime(clockid_t clock, span *now) {
    int status = NEXT(clock_gettime)(clock, now);
    if (status == 0 && is_wall(clock)) now->tv_sec += *skew;
    return status;
}

time_t time(time_t *out) {
    time_t now = NEXT(time)(NULL) + *skew;
    return out ? (*out = now) : now;
}

int gettimeofday(struct timeval *restrict out, void *restrict zone) {
    struct timeval *volatile wanted = out; /* declared non-null, yet callers may pass NULL */
    int status = NEXT(gettimeofday)(out, zone);
    if (status == 0 && wanted) wanted->tv_sec += *skew;
    return status;
}

int clock_nanosleep(clockid_t clock, int flags, const span *wanted, span *left) {
    if (!wanted) return NEXT(clock_nanosleep)(clock, flags, wanted, left);
    span until = true_deadline(is_wall(clock) && flags & TIMER_ABSTIME, *wanted);
    return NEXT(clock_nanosleep)(clock, flags, &until, left);
}

int sem_timedwait(sem_t *semaphore, const span *deadline) {
    span until = true_deadline(1, *deadline);
    return NEXT(sem_timedwait)(semaphore, &until);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const span *deadline) {
    span until = true_deadline(is_wall(clock), *deadline);
    return NEXT(pthread_cond_clockwait)(condition, mutex, clock, &until);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const span *deadline) {
    span until = true_deadline(1, *deadline);
    return NEXT(pthread_cond_timedwait)(condition, mutex, &until);
}
