// SPDX-License-Identifier: GPL-2.0
/*
 * An echo service on 127.0.0.1. It greets a client with "ready", or with "busy"
 * if too many are being served. Each line is a request, and replies keep its order.
 *
 * Requests block, and run in a fair pool in which each connection is a group with
 * a limit. One that has waited too long is answered with "stale" and not served.
 *
 * A connection's I/O is one kpool_timer in a second pool. Each run ends by
 * scheduling the next for the idle deadline, and the socket's callbacks and the
 * requests bring that forward to now. So:
 *
 * - A task never runs beside itself, and a connection needs no lock.
 * - That pool always holds every connection, and unloading needs no list of them.
 */
#include <linux/delay.h>
#include <linux/in.h>
#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/slab.h>
#include <linux/tcp.h>
#include <net/sock.h>
#include <net/tcp_states.h>

#define WORKERS		8
#define BUSY_CONNS	(WORKERS + 16)
#define CONN_WORKERS	4	/* the most that one connection gets */
#define CONN_REQUESTS	32	/* read and not yet replied to; a power of two */
#define WORK_STEP_MS	10U

static ushort port = 7777;
module_param(port, ushort, 0444);
MODULE_PARM_DESC(port, "TCP port on 127.0.0.1");

static unsigned int idle_ms = 30000;
module_param(idle_ms, uint, 0644);
MODULE_PARM_DESC(idle_ms, "Close a connection after this long without traffic");

static unsigned int work_ms;
module_param(work_ms, uint, 0644);
MODULE_PARM_DESC(work_ms, "Time that a worker blocks before each reply");

/* From its submit until it is answered, a request is its task's or the drop callback's. */
struct echo_request {
	struct kpool_task task;
	struct echo_conn *conn;
	bool answered;
	size_t sent, len;	/* buf[sent] to buf[len - 1] have yet to go out */
	char buf[1024];
};

/* Only the connection's own task, or the drop callback in its place, changes these. */
struct echo_conn {
	struct kpool_timer timer;
	struct kpool_group group;
	struct socket *sock;
	ktime_t idle_deadline;
	bool working;		/* its next reply is not ready */
	unsigned int head, tail;
	struct echo_request ring[CONN_REQUESTS];
};

struct echo_callbacks {
	void (*data_ready)(struct sock *sk);
	void (*write_space)(struct sock *sk);
	void (*state_change)(struct sock *sk);
};

static struct kpool *pool;
/* A pool of its own, so that "busy" and "stale" do not wait behind what causes them. */
static struct kpool *io_pool;
static atomic_t working_conns;
static struct kpool_task accept_task;
static struct socket *listener;
static struct echo_callbacks tcp_defaults;

/* When this returns, no callback is using the socket's previous connection. */
static void echo_set_callbacks(struct sock *sk, const struct echo_callbacks *callbacks,
			       struct echo_conn *conn)
{
	write_lock_bh(&sk->sk_callback_lock);
	sk->sk_user_data = conn;
	WRITE_ONCE(sk->sk_data_ready, callbacks->data_ready);
	WRITE_ONCE(sk->sk_write_space, callbacks->write_space);
	WRITE_ONCE(sk->sk_state_change, callbacks->state_change);
	write_unlock_bh(&sk->sk_callback_lock);
}

static void echo_kick(struct echo_conn *conn)
{
	int ret = kpool_reschedule(io_pool, &conn->timer, 0);

	WARN_ON_ONCE(ret < 0 && ret != -ESHUTDOWN);
}

/* Usually in a softirq. */
static void echo_wake(struct sock *sk)
{
	read_lock_bh(&sk->sk_callback_lock);
	if (sk->sk_user_data)
		echo_kick(sk->sk_user_data);
	read_unlock_bh(&sk->sk_callback_lock);
}

static void echo_write_space(struct sock *sk)
{
	/* Clears SOCK_NOSPACE, or every later ACK would wake us too. */
	tcp_defaults.write_space(sk);
	echo_wake(sk);
}

static const struct echo_callbacks echo_conn_callbacks = {
	.data_ready	= echo_wake,
	.write_space	= echo_write_space,
	.state_change	= echo_wake,
};

static void echo_answer(struct echo_request *req)
{
	/* Pairs with echo_is_answered(), which hands the buffer back to the connection. */
	smp_store_release(&req->answered, true);
	echo_kick(req->conn);
}

static bool echo_is_answered(struct echo_request *req)
{
	/* Pairs with echo_answer(). */
	return smp_load_acquire(&req->answered);
}

/* The sleep stands for what a real service blocks on, such as a disk. */
static void echo_serve(struct kpool_task *task)
{
	unsigned int ms, total, us;

	for (ms = 0; ms < (total = READ_ONCE(work_ms)); ms += WORK_STEP_MS) {
		if (kpool_should_stop(pool))
			return;
		us = min(total - ms, WORK_STEP_MS) * USEC_PER_MSEC;
		usleep_range(us, us + 50);
	}
	echo_answer(container_of(task, struct echo_request, task));
}

/* This pool drops only what has expired. */
static void echo_shed(struct kpool *unused, struct kpool_task *task,
		      enum kpool_drop_reason reason, bool may_sleep)
{
	struct echo_request *req = container_of(task, struct echo_request, task);

	req->len = strscpy(req->buf, "stale\n", sizeof(req->buf));
	echo_answer(req);
}

static void echo_set_working(struct echo_conn *conn, bool working)
{
	if (working != conn->working)
		atomic_add(working ? 1 : -1, &working_conns);
	conn->working = working;
}

static void echo_close(struct echo_conn *conn)
{
	/* First stop new wake-ups, then take back one that came during this run. */
	echo_set_callbacks(conn->sock->sk, &tcp_defaults, NULL);
	kpool_group_cancel_sync(&conn->group, NULL, NULL);
	kpool_cancel(io_pool, &conn->timer.task);
	echo_set_working(conn, false);
	sock_release(conn->sock);
	kvfree(conn);
}

static int echo_send(struct socket *sock, const char *data, size_t len)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vec = { .iov_base = (void *)data, .iov_len = len };

	return kernel_sendmsg(sock, &msg, &vec, 1, len);
}

static int echo_recv(struct socket *sock, char *data, size_t len, int flags)
{
	struct kvec vec = { .iov_base = data, .iov_len = len };
	struct msghdr msg = {};

	return kernel_recvmsg(sock, &msg, &vec, 1, len, MSG_DONTWAIT | flags);
}

static int echo_send_reply(struct echo_conn *conn, struct echo_request *req)
{
	int ret = echo_send(conn->sock, req->buf + req->sent, req->len - req->sent);

	if (ret > 0)
		req->sent += ret;
	if (req->sent == req->len)
		conn->head++;
	return ret;
}

/* A request is a line, or as much of one as has come and fits. */
static int echo_take_request(struct echo_conn *conn, struct echo_request *req)
{
	int len = echo_recv(conn->sock, req->buf, sizeof(req->buf), MSG_PEEK);
	char *end = len > 0 ? memchr(req->buf, '\n', len) : NULL;

	if (len > 0)
		len = echo_recv(conn->sock, req->buf, end ? end + 1 - req->buf : len, 0);
	if (len <= 0)
		return len;
	req->answered = false;
	req->sent = 0;
	req->len = len;
	conn->tail++;
	return kpool_group_submit(&conn->group, &req->task) ?: len;
}

/* Never waits for the client. Returns the bytes moved, 0 at the end, or an errno. */
static int echo_step(struct echo_conn *conn)
{
	struct echo_request *oldest = &conn->ring[conn->head % CONN_REQUESTS];
	unsigned int open = conn->tail - conn->head;
	int ret = -EAGAIN;

	echo_set_working(conn, open && !echo_is_answered(oldest));
	if (open && !conn->working)
		return echo_send_reply(conn, oldest);
	/* With the ring full, TCP's window holds the client back. */
	if (open < CONN_REQUESTS)
		ret = echo_take_request(conn, &conn->ring[conn->tail % CONN_REQUESTS]);
	/* A client that has finished sending still gets its replies. */
	return !ret && open ? -EAGAIN : ret;
}

/* One step a run, so that a fast client cannot keep a worker from the others. */
static void echo_run(struct kpool_task *task)
{
	struct echo_conn *conn = container_of(task, struct echo_conn, timer.task);
	ktime_t now, delay = 0;
	int ret;

	/* Not before the first run: a callback could close it under echo_admit(). */
	if (!conn->sock->sk->sk_user_data)
		echo_set_callbacks(conn->sock->sk, &echo_conn_callbacks, conn);

	ret = echo_step(conn);
	now = ktime_get();
	if (ret > 0)
		conn->idle_deadline = ktime_add_ms(now, READ_ONCE(idle_ms));
	else if (ret == -EAGAIN && conn->working)
		delay = KPOOL_MAX_DELAY;
	else if (ret == -EAGAIN && ktime_before(now, conn->idle_deadline))
		delay = ktime_sub(conn->idle_deadline, now);
	else
		goto close;

	/* Not kpool_reschedule(), which would put off a wake-up that came during this run. */
	ret = kpool_schedule(io_pool, &conn->timer, delay);
	if (!ret || ret == -EALREADY)
		return;
close:
	echo_close(conn);
}

/* The I/O pool drops only at shutdown, where the callback may sleep. */
static void echo_drop(struct kpool *unused, struct kpool_task *task,
		      enum kpool_drop_reason reason, bool may_sleep)
{
	echo_close(container_of(task, struct echo_conn, timer.task));
}

/* On success the connection owns @sock. */
static int echo_admit(struct socket *sock)
{
	struct echo_request *req;
	struct echo_conn *conn;
	int err;

	if (atomic_read(&working_conns) >= BUSY_CONNS)
		return -EBUSY;
	conn = kvzalloc(sizeof(*conn), GFP_KERNEL);
	if (!conn)
		return -ENOMEM;
	conn->sock = sock;
	kpool_timer_init(&conn->timer, echo_run);
	for (req = conn->ring; req < conn->ring + CONN_REQUESTS; req++) {
		kpool_task_init(&req->task, echo_serve);
		req->conn = conn;
	}
	req = &conn->ring[conn->tail++];
	req->len = strscpy(req->buf, "ready\n", sizeof(req->buf));
	req->answered = true;

	/* The ring bounds its waiting requests, so the group needs no limit on those. */
	kpool_group_init(&conn->group, pool);
	conn->group.label = ntohs(sock->sk->sk_dport);
	err = kpool_group_set_limits(&conn->group, CONN_WORKERS, 0) ?:
	      kpool_schedule(io_pool, &conn->timer, 0);
	if (err)
		kvfree(conn);
	return err;
}

static void echo_accept(struct kpool_task *task)
{
	static const char busy[] = "busy\n";
	struct socket *sock;

	while (!kernel_accept(listener, &sock, O_NONBLOCK)) {
		/* It has inherited the listener's callback, and may outlive this module. */
		echo_set_callbacks(sock->sk, &tcp_defaults, NULL);
		if (echo_admit(sock)) {
			echo_send(sock, busy, strlen(busy));
			sock_release(sock);
		}
		cond_resched();
	}
}

static void echo_listener_ready(struct sock *sk)
{
	int err;

	/* Sockets that are not accepted yet call this too. */
	if (READ_ONCE(sk->sk_state) != TCP_LISTEN)
		return;
	err = kpool_submit_force(io_pool, &accept_task);
	WARN_ON_ONCE(err && err != -EALREADY);
}

static int echo_listen(void)
{
	struct sockaddr_in address = {
		.sin_family		= AF_INET,
		.sin_addr.s_addr	= htonl(INADDR_LOOPBACK),
		.sin_port		= htons(port),
	};
	struct sock *sk;
	int err;

	err = sock_create_kern(&init_net, AF_INET, SOCK_STREAM, IPPROTO_TCP, &listener);
	if (err)
		return err;
	sk = listener->sk;
	sock_set_reuseaddr(sk);
	tcp_sock_set_nodelay(sk);
	tcp_defaults.data_ready = sk->sk_data_ready;
	tcp_defaults.write_space = sk->sk_write_space;
	tcp_defaults.state_change = sk->sk_state_change;
	sk->sk_data_ready = echo_listener_ready;

	err = kernel_bind(listener, (void *)&address, sizeof(address));
	if (!err)
		err = kernel_listen(listener, SOMAXCONN);
	if (err)
		sock_release(listener);
	return err;
}

static int __init echo_init(void)
{
	static const struct kpool_config io_config = { KPOOL_PRESET_SCHEDULED(2, echo_drop) };
	static const struct kpool_config config = {
		.core_threads	= 2,
		.max_threads	= WORKERS,
		.queue_capacity	= KPOOL_UNBOUNDED,	/* each connection has its own bound */
		.fair		= true,
		.max_wait_ms	= 5000,
		.on_drop	= echo_shed,
	};
	int err;

	pool = kpool_create("tcp", &config);
	if (IS_ERR(pool))
		return PTR_ERR(pool);

	kpool_task_init(&accept_task, echo_accept);
	io_pool = kpool_create("tcp-io", &io_config);
	err = IS_ERR(io_pool) ? PTR_ERR(io_pool) : echo_listen();
	if (err) {
		kpool_destroy(io_pool);
		kpool_destroy(pool);
	}
	return err;
}
module_init(echo_init);

static void __exit echo_exit(void)
{
	/* Stop listening, and wait for the listener's callbacks that are under way. */
	kernel_sock_shutdown(listener, SHUT_RDWR);
	synchronize_net();

	/* Idle connections go to echo_drop(); the rest close when they cannot schedule. */
	kpool_destroy(io_pool);
	kpool_destroy(pool);
	sock_release(listener);
}
module_exit(echo_exit);

MODULE_DESCRIPTION("kpool sample: a TCP echo service that shares its workers and sheds load");
MODULE_LICENSE("GPL");
