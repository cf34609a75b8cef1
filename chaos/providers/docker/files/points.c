/* Crash points, preloaded only in the pools of cases that record or arm them.
 *
 * A point is a daemon, a call that changes something outside the process, and the call's stack. All daemons
 * of a pool map one table, in which they count their passes and find what is armed. So an armed point fires
 * once in the whole pool. They take no lock, because they may be stopped or killed at any instruction.
 * chaos/hosts/remote/points.py is the other side of the table.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <regex.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#ifndef POINTS_FOLDER
#define POINTS_FOLDER "/var/lib/htcondor-chaos-points"
#endif
#ifndef NODE_FILE
#define NODE_FILE "/etc/htcondor-chaos/node-number"
#endif
#define REAL(name) ({ static __typeof__(name) *next; if (!next) next = dlsym(RTLD_NEXT, #name); next; })
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ADD(counter) __atomic_add_fetch(&(counter), 1, __ATOMIC_SEQ_CST)
#define SET(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)

enum { OFF, WORKING, RECOVERING };
enum { KILL, STOP, FAIL, SHORTEN };
enum { OTHER_BUILD = 1, NOT_A_WRITE = 2 };

typedef struct {
    uint64_t key;
    uint32_t ready, order, passes[2], build, id, node, unused;
    char daemon[16], call[16], subject[256], stack[1720];
} point;

typedef struct {
    /* The harness writes the first two rows, and the daemons the rest. */
    uint32_t armed, closed, action, error, after, nth, build, id;
    char daemon[16], call[16], file[256], functions[480], plumbing[1024], peers[4352], nodes[256];
    uint32_t passes, remarks, claimed, fired, node, index;
    int32_t daemon_pid, pid;
    double time;
    char subject[256];
} arm;

static struct {
    uint32_t phase, points_seen, overflowed, unused;
    arm arms[32];
    point points[8192];
} *table;

static const char *const DAEMONS[] = {"master", "schedd", "shadow", "dagman", "startd", "starter",
                                      "collector", "negotiator", "shared_port"};
static const char *daemon_name;
static struct { uintptr_t base, start, end; } modules[8];
static unsigned module_count, node;
static uint64_t build;
static pid_t first_pid, own_pid;
static __thread __attribute__((tls_model("initial-exec"))) int busy;

static uint64_t mixed(uint64_t hash, const void *data, size_t size) {
    for (const unsigned char *at = data; size--; at++) hash = (hash ^ *at) * 0x100000001b3;
    return hash ^ hash >> 29;
}

static void copy(char *to, const char *from, size_t room) {
    size_t size = strnlen(from, room - 1);
    memcpy(to, from, size);
    to[size] = 0;
}

/* Only HTCondor's own frames count, so that an update of another library leaves the ids alone. */
static int note_module(struct dl_phdr_info *module, size_t size, void *unused) {
    int ours = module_count == 0 || strstr(module->dlpi_name, "libcondor_utils");
    if (!ours || module_count == COUNT(modules)) return 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_NOTE) build = mixed(build, (void *)start, part->p_memsz); /* holds the build id */
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
        build = mixed(build, &part->p_memsz, sizeof part->p_memsz);
        modules[module_count].base = module->dlpi_addr;
        modules[module_count].start = start;
        modules[module_count].end = start + part->p_memsz;
    }
    module_count++;
    return 0;
}

static void attach(int count, char **words) {
    char text[512] = {0};
    if (readlink("/proc/self/exe", text, sizeof text - 1) < 0 || strncmp(basename(text), "condor_", 7)) return;
    for (unsigned i = 0; i < COUNT(DAEMONS); i++)
        if (!strcmp(basename(text) + 7, DAEMONS[i])) daemon_name = DAEMONS[i];
    for (int i = 1; i < count; i++)
        if (!strcmp(words[i], "-classad")) return; /* it only says what a starter or shadow can do */
    int file = daemon_name ? open(NODE_FILE, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return;
    for (char digit; read(file, &digit, 1) == 1 && digit >= '0' && digit <= '9';) node = node * 10 + digit - '0';
    close(file);
    if ((file = open(POINTS_FOLDER "/table", O_RDWR | O_CLOEXEC)) < 0) return;
    void *mapped = MAP_FAILED, *frame;
    if (node < sizeof table->arms->nodes && lseek(file, 0, SEEK_END) == sizeof *table)
        mapped = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped == MAP_FAILED) return;
    dl_iterate_phdr(note_module, NULL);
    backtrace(&frame, 1); /* the first one loads a library */
    first_pid = own_pid = getpid();
    table = mapped;
}

__attribute__((constructor)) static void load(int count, char **words) {
    int saved = errno;
    attach(count, words);
    errno = saved;
}

/* Appends "Class::function ", without types, templates or arguments. */
static size_t append_name(char *text, size_t used, size_t room, const char *symbol) {
    char *(*demangle)(const char *, char *, size_t *, int *) = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    char *plain = demangle && symbol[0] == '_' && symbol[1] == 'Z' ? demangle(symbol, NULL, NULL, NULL) : NULL;
    size_t end = used;
    int depth = 0;
    for (const char *at = plain ? plain : symbol; *at && (depth || *at != '(') && end + 2 < room; at++) {
        if (*at == '<' || *at == '[') depth++;
        else if (*at == '>' || *at == ']') depth -= depth > 0;
        else if (!depth && *at == ' ') end = used;
        else if (!depth) text[end++] = *at;
    }
    free(plain);
    if (end > used) text[end++] = ' ';
    text[end] = 0;
    return end;
}

static int starts_with_any(const char *name, const char *const *starts) {
    while (*starts && strncmp(name, *starts, strlen(*starts))) starts++;
    return *starts != NULL;
}

/* Looking symbols up is slow, so only the first to come with a stack does it. Two at once write the same.
 * The id leaves out the frames that differ by chance: how a command reached its handler, and which item of a
 * message filled the buffer. So several entries of the table may be one point.
 */
static void describe(point *found, const char *call, void **frames, const uint64_t *places, int depth) {
    static const char *const dispatching[] = {"DaemonCore::CallCommandHandler ", "DaemonCommandProtocol::doProtocol ", NULL};
    static const char *const buffering[] = {"condor_write ", "Buf::", "ReliSock::SndMsg::", "ReliSock::put_bytes",
                                            "Stream::", "putClassAd ", "_putClassAd", NULL};
    char text[sizeof found->stack] = " ";
    uint64_t start = mixed(mixed(build, daemon_name, strlen(daemon_name)), call, strlen(call)), id = start;
    size_t used = 1;
    Dl_info symbol;
    for (int i = 0, innermost = 1; i < depth; i++) {
        char *name = text + used;
        if (dladdr((char *)frames[i] - 1, &symbol) && symbol.dli_sname)
            used = append_name(text, used, sizeof text, symbol.dli_sname);
        if (starts_with_any(name, dispatching)) {
            *name = 0;
            break;
        }
        innermost = innermost && (!*name || starts_with_any(name, buffering));
        id = innermost && *name ? start : mixed(id, &places[i], sizeof *places);
    }
    copy(found->stack, text, sizeof found->stack);
    copy(found->daemon, daemon_name, sizeof found->daemon);
    copy(found->call, call, sizeof found->call);
    found->build = (uint16_t)build;
    found->id = id;
    SET(found->ready, 1);
}

static point *point_here(const char *call) {
    void *frames[64];
    uint64_t places[COUNT(frames)];
    int all = backtrace(frames, COUNT(frames)), depth = 0;
    for (int i = 0; i < all; i++)
        for (unsigned m = 0; m < module_count; m++) {
            uintptr_t at = (uintptr_t)frames[i];
            if (at < modules[m].start || at >= modules[m].end) continue;
            places[depth] = (at - modules[m].base) * COUNT(modules) + m;
            frames[depth++] = (void *)at;
        }
    uint64_t key = mixed(mixed(build, daemon_name, strlen(daemon_name)), call, strlen(call));
    key = mixed(key, places, depth * sizeof *places);
    key |= 1ULL << 63;
    for (unsigned probe = 0; probe < COUNT(table->points); probe++) {
        point *found = &table->points[(key + probe) % COUNT(table->points)];
        uint64_t there = __sync_val_compare_and_swap(&found->key, 0, key);
        if (there && there != key) continue;
        if (!__atomic_load_n(&found->ready, __ATOMIC_SEQ_CST)) describe(found, call, frames, places, depth);
        return found;
    }
    SET(table->overflowed, 1);
    return NULL;
}

/* Whether the stack has each of these functions, in their order. Both are words between spaces. */
static int has_functions(const char *stack, const char *functions) {
    for (const char *end; *functions && (end = strchr(functions + 1, ' ')); functions = end) {
        if (!(stack = memmem(stack, strlen(stack), functions, end - functions + 1))) return 0;
        stack += end - functions;
    }
    return 1;
}

/* Whether the first of the functions made the call itself, with nothing but plumbing in between. */
static int is_innermost(const char *stack, const char *functions, const char *plumbing) {
    const char *own = memmem(stack, strlen(stack), functions, strchr(functions + 1, ' ') - functions + 1);
    char name[sizeof table->points->stack];
    regex_t pattern;
    if (regcomp(&pattern, plumbing, REG_EXTENDED | REG_NOSUB)) return 0;
    int direct = 1;
    for (const char *end; direct && stack < own; stack = end) {
        end = strchr(stack + 1, ' ');
        copy(name, stack + 1, end - stack);
        direct = !regexec(&pattern, name, 0, NULL, 0);
    }
    regfree(&pattern);
    return direct;
}

/* The peers are addresses between spaces. */
static int is_among(const char *peers, const char *address) {
    for (const char *at = peers; *address && (at = strstr(at + 1, address));)
        if (at[-1] == ' ' && at[strlen(address)] == ' ') return 1;
    return 0;
}

static int matches(arm *wanted, const point *here, const char *subject) {
    if (!wanted->nodes[node] || strcmp(wanted->daemon, daemon_name)) return 0;
    if (wanted->build == here->build) return wanted->id == here->id;
    if (!wanted->call[0]) __atomic_or_fetch(&wanted->remarks, OTHER_BUILD, __ATOMIC_SEQ_CST);
    return !strcmp(wanted->call, here->call) && (!wanted->file[0] || !fnmatch(wanted->file, basename(subject), 0))
        && (!wanted->peers[0] || is_among(wanted->peers, subject)) && has_functions(here->stack, wanted->functions)
        && (!wanted->plumbing[0] || is_innermost(here->stack, wanted->functions, wanted->plumbing));
}

/* A worker that a daemon has forked, as for a file transfer, shares the daemon's fate. */
static void fire(arm *due) {
    struct timespec now;
    int saved = errno;
    clock_gettime(CLOCK_REALTIME, &now);
    due->time = now.tv_sec + now.tv_nsec / 1e9;
    due->node = node;
    due->pid = own_pid;
    due->daemon_pid = getppid() == first_pid ? first_pid : own_pid;
    __sync_bool_compare_and_swap(&table->phase, WORKING, RECOVERING);
    if (due->action == KILL || due->action == STOP) {
        int signal = due->action == KILL ? SIGKILL : SIGSTOP;
        SET(due->fired, 1);
        if (due->daemon_pid != own_pid) REAL(kill)(due->daemon_pid, signal);
        REAL(kill)(own_pid, signal);
    }
    SET(due->fired, 1);
    errno = saved;
}

static int watching(void) {
    /* The child of a clone shares its parent's memory until it runs another program. */
    return table && __atomic_load_n(&table->phase, __ATOMIC_SEQ_CST) != OFF && !busy && getpid() == own_pid;
}

/* Nothing recovers from a daemon's own log, so its lines are no points. */
static int is_logging(const point *here) {
    return strstr(here->stack, " _condor_dprintf") || strstr(here->stack, " _dprintf_") || strstr(here->stack, " dprintf");
}

/* Counts a pass. Returns the arm whose turn it is, if that has yet to act on the call or after it. */
static arm *pass(const char *call, const char *subject, int can_be_short) {
    int saved = errno;
    arm *due = NULL;
    busy = 1;
    point *here = point_here(call);
    if (here && !is_logging(here)) {
        ADD(here->passes[table->phase == RECOVERING]);
        if (!here->order && __sync_bool_compare_and_swap(&here->order, 0, ADD(table->points_seen))) {
            here->node = node;
            copy(here->subject, subject, sizeof here->subject);
        }
        for (arm *one = table->arms; one < table->arms + COUNT(table->arms); one++) {
            if (!__atomic_load_n(&one->armed, __ATOMIC_SEQ_CST) || one->claimed || !matches(one, here, subject)) continue;
            if (one->action == SHORTEN && !can_be_short) {
                __atomic_or_fetch(&one->remarks, NOT_A_WRITE, __ATOMIC_SEQ_CST);
            } else if (ADD(one->passes) >= one->nth && !due && __sync_bool_compare_and_swap(&one->claimed, 0, 1)) {
                /* The harness closes an arm and then reads `claimed`, so one of the two sees the other. */
                if (__atomic_load_n(&one->closed, __ATOMIC_SEQ_CST)) { SET(one->claimed, 0); continue; }
                due = one;
                due->index = here - table->points;
                copy(due->subject, subject, sizeof due->subject);
            }
        }
    }
    busy = 0;
    errno = saved;
    if (due && !due->after) fire(due);
    return due;
}

static arm *pass_file(const char *call, int file, int can_be_short) {
    char link[32], path[256] = {0};
    if (!watching()) return NULL;
    int saved = errno;
    /* Not snprintf: a signal handler may be writing to a pipe. */
    char *at = link + sizeof link - 1;
    *at = 0;
    for (unsigned rest = file; rest || !*at; rest /= 10) *--at = '0' + rest % 10;
    at = memcpy(at - 14, "/proc/self/fd/", 14);
    int named = readlink(at, path, sizeof path - 1) > 0 && path[0] == '/';
    errno = saved;
    if (!named || !strncmp(path, "/dev/", 5) || !strncmp(path, "/proc/", 6)) return NULL;
    return pass(call, path, can_be_short);
}

/* HTCondor often removes what isn't there and makes what is, which changes nothing. */
static arm *pass_path(const char *call, const char *path, int needs_it) {
    if (!watching() || !path) return NULL;
    int saved = errno, missing = faccessat(AT_FDCWD, path, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) && errno == ENOENT;
    errno = saved;
    return missing == needs_it ? NULL : pass(call, path, 0);
}

static arm *pass_stream(const char *call, FILE *stream) {
    return watching() && stream && __fpending(stream) ? pass_file(call, fileno(stream), 0) : NULL;
}

static arm *pass_socket(int file, const struct sockaddr *to, int can_be_short) {
    if (!watching()) return NULL;
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;
    char address[INET6_ADDRSTRLEN] = "";
    int saved = errno;
    if (!to) getpeername(file, (struct sockaddr *)(to = (void *)&peer), &size);
    if (to->sa_family == AF_INET) inet_ntop(AF_INET, &((struct sockaddr_in *)to)->sin_addr, address, sizeof address);
    errno = saved;
    return pass("send", address, can_be_short);
}

static int fails(const arm *due) { return due && due->action == FAIL && (errno = due->error); }
static size_t part(const arm *due, size_t size) { return due && due->action == SHORTEN ? size / 2 : size; }

#define AROUND(passing, call) \
    arm *due = passing; \
    if (fails(due)) return -1; \
    __auto_type result = call; \
    if (due && due->after) fire(due); \
    return result

ssize_t write(int file, const void *data, size_t size) {
    AROUND(pass_file("write", file, size > 1), REAL(write)(file, data, part(due, size)));
}

ssize_t pwrite(int file, const void *data, size_t size, off_t at) {
    AROUND(pass_file("write", file, size > 1), REAL(pwrite)(file, data, part(due, size), at));
}

ssize_t send(int file, const void *data, size_t size, int flags) {
    AROUND(pass_socket(file, NULL, size > 1), REAL(send)(file, data, part(due, size), flags));
}

ssize_t sendto(int file, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
    AROUND(pass_socket(file, to.__sockaddr__, 0), REAL(sendto)(file, data, size, flags, to, length));
}

ssize_t sendmsg(int file, const struct msghdr *message, int flags) {
    AROUND(pass_socket(file, NULL, 0), REAL(sendmsg)(file, message, flags));
}

int fsync(int file) { AROUND(pass_file("fsync", file, 0), REAL(fsync)(file)); }
int fdatasync(int file) { AROUND(pass_file("fsync", file, 0), REAL(fdatasync)(file)); }
int ftruncate(int file, off_t size) { AROUND(pass_file("truncate", file, 0), REAL(ftruncate)(file, size)); }
int truncate(const char *path, off_t size) { AROUND(pass_path("truncate", path, 1), REAL(truncate)(path, size)); }
int rename(const char *from, const char *to) { AROUND(pass_path("rename", from, 1), REAL(rename)(from, to)); }
int link(const char *from, const char *to) { AROUND(pass_path("link", from, 1), REAL(link)(from, to)); }
int unlink(const char *path) { AROUND(pass_path("unlink", path, 1), REAL(unlink)(path)); }
int remove(const char *path) { AROUND(pass_path("unlink", path, 1), REAL(remove)(path)); }
int mkdir(const char *path, mode_t mode) { AROUND(pass_path("mkdir", path, 0), REAL(mkdir)(path, mode)); }
int rmdir(const char *path) { AROUND(pass_path("rmdir", path, 1), REAL(rmdir)(path)); }

int kill(pid_t pid, int signal) {
    AROUND(signal && watching() ? pass("kill", "", 0) : NULL, REAL(kill)(pid, signal));
}

/* A stream's own writes never leave libc. When one of them fails, libc drops what it held. */
static int flushed(FILE *stream, int closing) {
    arm *due = pass_stream("flush", stream);
    if (due && due->action == FAIL) {
        __fpurge(stream);
        stream->_flags |= _IO_ERR_SEEN;
    }
    int result = closing ? REAL(fclose)(stream) : REAL(fflush)(stream);
    if (due && due->after) fire(due);
    return fails(due) ? EOF : result;
}

int fflush(FILE *stream) { return flushed(stream, 0); }
int fclose(FILE *stream) { return flushed(stream, 1); }

pid_t fork(void) {
    arm *due = watching() ? pass("fork", "", 0) : NULL;
    if (fails(due)) return -1;
    pid_t child = REAL(fork)();
    if (!child) own_pid = getpid();
    else if (due && due->after) fire(due);
    return child;
}

int clone(int (*start)(void *), void *stack, int flags, void *argument, ...) {
    va_list more;
    va_start(more, argument);
    void *parent_id = va_arg(more, void *), *storage = va_arg(more, void *), *child_id = va_arg(more, void *);
    va_end(more);
    AROUND(watching() ? pass("fork", "", 0) : NULL,
           REAL(clone)(start, stack, flags, argument, parent_id, storage, child_id));
}
