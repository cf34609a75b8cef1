/* Timers and waits that only the kernel can end. Time doesn't jump while one of them runs. */

/* A hold is a shared lock on the bytes of a file up to the real millisecond at which it lapses. The timekeeper only
 * asks whether there is one. A mapping keeps it, so that it needs no open file and goes with its process. */
static struct hold { intptr_t timer; pid_t process; void *mapping; } holds[32];
#define ALARM INTPTR_MIN
#define OF_FILE(file) (INTPTR_MIN + 1 + (file))

static void hold_for(intptr_t timer, int64_t length) {
    if (!jumping()) return;
    int saved = errno;
    struct hold *spare = NULL;
    pid_t process = getpid();
    for (struct hold *hold = holds; hold < holds + sizeof holds / sizeof *holds; hold++) {
        if (hold->process == process && hold->timer == timer) munmap(hold->mapping, 1), hold->process = 0;
        if (hold->process != process) spare = hold;
    }
    int file = length ? open_own(JUMP_FOLDER "/holds", O_RDONLY) : -1;
    if (file >= 0) {
        off_t lapses = length == NEVER ? 0 : (real_time(CLOCK_MONOTONIC_RAW) + length + length / 1000) / MILLISECOND + 20;
        syscall(SYS_fcntl, file, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_len = lapses});
        void *mapping = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, 0);
        madvise(mapping, 1, MADV_DONTFORK);
        if (spare) *spare = (struct hold){timer, process, mapping};
        syscall(SYS_close, file);
    }
    errno = saved;
}

static void hold_for_alarm(void) {
    struct itimerval set;
    if (getitimer(ITIMER_REAL, &set)) return;
    span left = {set.it_value.tv_sec, set.it_value.tv_usec * 1000};
    hold_for(ALARM, timerisset(&set.it_interval) ? NEVER : counted(left));
}

static int64_t length_of(const struct itimerspec *set) {
    return counted(set->it_value) && counted(set->it_interval) ? NEVER : counted(set->it_value);
}

/* A timer doesn't tell its clock, but only wall time is anywhere near the date. */
static clockid_t clock_of(span deadline) {
    return counted(deadline) > real_time(CLOCK_REALTIME) / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

unsigned alarm(unsigned seconds) {
    unsigned left = REAL(alarm)(seconds);
    hold_for_alarm();
    return left;
}

int setitimer(__itimer_which_t which, const struct itimerval *restrict wanted, struct itimerval *restrict old) {
    int status = REAL(setitimer)(which, wanted, old);
    if (!status) hold_for_alarm();
    return status;
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *restrict wanted, struct itimerspec *restrict old) {
    struct itimerspec set = *wanted;
    if (flags & TIMER_ABSTIME && counted(set.it_value)) set.it_value = for_kernel(clock_of(set.it_value), set.it_value);
    int status = REAL(timer_settime)(timer, flags, &set, old);
    if (!status && !REAL(timer_gettime)(timer, &set)) hold_for((intptr_t)timer, length_of(&set));
    return status;
}

int timerfd_settime(int file, int flags, const struct itimerspec *wanted, struct itimerspec *old) {
    struct itimerspec set = *wanted;
    if (flags & TFD_TIMER_ABSTIME && counted(set.it_value)) set.it_value = for_kernel(clock_of(set.it_value), set.it_value);
    int status = REAL(timerfd_settime)(file, flags, &set, old);
    if (!status && !timerfd_gettime(file, &set)) hold_for(OF_FILE(file), length_of(&set));
    return status;
}

/* These need no hold, since the timekeeper sees a thread that waits on a futex with a timeout. */
int sem_timedwait(sem_t *semaphore, const span *deadline) {
    span real = for_kernel(CLOCK_REALTIME, *deadline);
    return REAL(sem_timedwait)(semaphore, &real);
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const span *deadline) {
    span real = for_kernel(clock, *deadline);
    return REAL(sem_clockwait)(semaphore, clock, &real);
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const span *deadline) {
    span real = for_kernel(CLOCK_REALTIME, *deadline);
    return REAL(pthread_mutex_timedlock)(mutex, &real);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const span *deadline) {
    span real = for_kernel(clock, *deadline);
    return REAL(pthread_cond_clockwait)(condition, mutex, clock, &real);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const span *deadline) {
    /* Before glibc 2.36, dlsym gives the 2.2.5 variant, whose conditions have another layout. */
    static __typeof__(pthread_cond_timedwait) *next;
    if (!next) next = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
    if (!next) next = REAL(pthread_cond_timedwait);
    span real = for_kernel(clock_of(*deadline), *deadline);
    return next(condition, mutex, &real);
}
