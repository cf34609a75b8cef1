/* TCP's timers run in the kernel, in real time. A process that waits on a socket sets them off in pool time. */

#define ESTABLISHED 1
#define SYN_SENT 2
#define ARP_REMEMBERS (38 * SECOND) /* for how long a dead neighbour is still sent to: 23 to 53 s, at random */
#define ARP_ASKS (3 * SECOND)
#define AT_REAL_SPEED (-1)

static const int syn_seconds[] = {1, 2, 3, 4, 5, 7, 11, 19, 35, 67, 131}; /* Linux gives up at the last */
#define LAST_SYN (sizeof syn_seconds / sizeof *syn_seconds - 1)

static struct wire {
    uint64_t cookie, bytes;
    moment began, heard;
    moment tried; /* when a SYN was last sent, or a probe answered */
    unsigned syns, probing;
    int error;
} wires[1024];

static int option_of(int file, int level, int name, void *value, socklen_t size) {
    return syscall(SYS_getsockopt, file, level, name, value, &size);
}

static int number_of(int file, int level, int name) {
    int value = 0;
    option_of(file, level, name, &value, sizeof value);
    return value;
}

static struct wire *wire_of(int file) {
    uint64_t cookie;
    if (file < 0 || file >= (int)(sizeof wires / sizeof *wires)) return NULL;
    if (option_of(file, SOL_SOCKET, SO_COOKIE, &cookie, sizeof cookie)) return NULL;
    moment now = pool_time();
    if (wires[file].cookie != cookie) wires[file] = (struct wire){cookie, 0, now, now, now, 0, 0, 0};
    return &wires[file];
}

static void hang_up(int file) {
    struct sockaddr nobody = {.sa_family = AF_UNSPEC};
    syscall(SYS_connect, file, &nobody, sizeof nobody);
}

/* A connect to a node that is off fails once one of its SYNs has had to ask for the node's address. */
static moment unreachable_at(const struct sockaddr_in *peer, moment began) {
    for (int i = 0; i < MOST_OFF && page->off[i].address; i++) {
        moment since = page->off[i].since, sent = began;
        if (!since || page->off[i].address != ntohl(peer->sin_addr.s_addr)) continue;
        for (unsigned syn = 0; syn < LAST_SYN && sent < since + ARP_REMEMBERS; syn++) sent = began + syn_seconds[syn] * SECOND;
        return sent + ARP_ASKS;
    }
    return NEVER;
}

static moment tend_connect(int file, struct wire *wire, moment now) {
    struct sockaddr_in peer;
    if (number_of(file, SOL_SOCKET, SO_DOMAIN) != AF_INET || option_of(file, SOL_SOCKET, SO_PEERNAME, &peer, sizeof peer))
        return AT_REAL_SPEED;
    moment unreachable = unreachable_at(&peer, wire->began);
    if (now >= least(unreachable, wire->began + syn_seconds[LAST_SYN] * SECOND)) {
        wire->error = now >= unreachable ? EHOSTUNREACH : ETIMEDOUT;
        hang_up(file);
        return NEVER;
    }
    unsigned sent = wire->syns;
    while (now >= wire->began + syn_seconds[wire->syns] * SECOND) wire->syns++;
    /* A SYN that was lost would be lost again, unless a fault has ended since. */
    if (wire->syns > sent && page->disturbed > wire->tried) {
        wire->tried = now;
        hang_up(file);
        if (syscall(SYS_connect, file, &peer, sizeof peer) && errno != EINPROGRESS) wire->error = errno;
    }
    return least(unreachable, wire->began + syn_seconds[wire->syns] * SECOND);
}

/* An idle time that has already passed makes the kernel probe at its next tick, or give up if it is time to. */
static void probe(int file, int idle, struct tcp_info *info) {
    int second = 1;
    unsigned sent = info->tcpi_segs_out;
    syscall(SYS_setsockopt, file, IPPROTO_TCP, TCP_KEEPIDLE, &second, sizeof second);
    for (int look = 0; look < 100 && info->tcpi_segs_out == sent && info->tcpi_state == ESTABLISHED; look++) {
        syscall(SYS_ppoll, NULL, 0, &(span){0, MILLISECOND}, NULL, 0, 0);
        option_of(file, IPPROTO_TCP, TCP_INFO, info, sizeof *info);
    }
    syscall(SYS_setsockopt, file, IPPROTO_TCP, TCP_KEEPIDLE, &idle, sizeof idle);
}

static moment tend_keepalive(int file, struct wire *wire, struct tcp_info *info, moment now) {
    uint64_t bytes = info->tcpi_bytes_received + info->tcpi_bytes_acked;
    if (bytes != wire->bytes) wire->bytes = bytes, wire->heard = now, wire->probing = 0;
    if (info->tcpi_unacked || info->tcpi_notsent_bytes || !number_of(file, SOL_SOCKET, SO_KEEPALIVE)) return NEVER;
    int idle = number_of(file, IPPROTO_TCP, TCP_KEEPIDLE), interval = number_of(file, IPPROTO_TCP, TCP_KEEPINTVL);
    for (int round = 0;; round++) {
        if (wire->probing && !info->tcpi_probes) wire->heard = wire->tried = now, wire->probing = 0;
        moment due = wire->heard + (idle + (int64_t)info->tcpi_probes * interval) * SECOND;
        if (now < due || round) return due;
        if (wire->tried > page->disturbed && !info->tcpi_probes) { /* it would be answered, as the last one was */
            wire->heard = now;
            continue;
        }
        if (least(info->tcpi_last_data_recv, info->tcpi_last_ack_recv) <= 1010) return AT_REAL_SPEED;
        wire->probing = 1;
        probe(file, idle, info);
    }
}

/* Does what is due on this file, if it is a TCP socket. Returns when to look again. */
static moment tend(int file) {
    struct tcp_info info = {0};
    if (file < 0 || option_of(file, IPPROTO_TCP, TCP_INFO, &info, sizeof info)) return NEVER;
    if (info.tcpi_state != ESTABLISHED && info.tcpi_state != SYN_SENT) return NEVER;
    struct wire *wire = wire_of(file);
    if (!wire) return AT_REAL_SPEED;
    if (info.tcpi_state == SYN_SENT) return tend_connect(file, wire, pool_time());
    /* Nagle's algorithm holds data back until a delayed acknowledgement has come. */
    if (info.tcpi_notsent_bytes && info.tcpi_unacked && !info.tcpi_retransmits) return AT_REAL_SPEED;
    return tend_keepalive(file, wire, &info, pool_time());
}

/* Left alone, a connect that we ended would say that it was reset. */
int getsockopt(int file, int level, int name, void *restrict value, socklen_t *restrict size) {
    int status = REAL(getsockopt)(file, level, name, value, size);
    if (status || level != SOL_SOCKET || name != SO_ERROR || *size != sizeof(int) || !jumping()) return status;
    struct wire *wire = *(int *)value ? wire_of(file) : NULL;
    if (wire && wire->error) *(int *)value = wire->error, wire->cookie = 0;
    return status;
}
