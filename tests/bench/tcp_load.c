// SPDX-License-Identifier: GPL-2.0
/*
 * tcp_load FLOODERS CLIENTS RATE MS SEED: a load for samples/tcp, on 127.0.0.1:7777.
 *
 * Each flooder sends lines as fast as its socket takes them. The clients together
 * send RATE lines a second, at random moments, whether or not replies have come.
 * After a warm-up, MS milliseconds are measured. The output has the flooders' echoes
 * in that time, and for each client's line the microseconds to its echo, "stale"
 * or "unanswered".
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <math.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define PORT		7777
#define MAX_CONNS	64
#define MAX_REQUESTS	100000
#define LINE		64
#define WARM_UP_US	300000
#define GRACE_US	500000
#define UNANSWERED	-1
#define STALE		-2

struct request {
	long sent_at, latency;
	struct request *next;	/* on its connection */
};

struct client {
	struct request *oldest, *newest;
	size_t len;
	char line[LINE];	/* as much of a reply as has come */
};

static struct request requests[MAX_REQUESTS];
static struct client clients[MAX_CONNS];
static struct pollfd fds[MAX_CONNS];
static size_t nr_sent, nr_answered;
static atomic_long flood_echoes;

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int join(void)
{
	struct sockaddr_in address = {
		.sin_family		= AF_INET,
		.sin_addr.s_addr	= htonl(INADDR_LOOPBACK),
		.sin_port		= htons(PORT),
	};
	int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
	char greeting[sizeof("ready\n")] = "";

	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    recv(fd, greeting, sizeof(greeting) - 1, MSG_WAITALL) < 0)
		err(1, "connect");
	if (strcmp(greeting, "ready\n"))
		errx(1, "greeted with '%s'", greeting);
	return fd;
}

static void *flood(void *arg)
{
	struct pollfd fd = { (long)arg, POLLIN | POLLOUT, 0 };
	char out[64 * LINE], in[sizeof(out)];
	size_t sent = 0;
	ssize_t len;

	for (size_t i = 0; i < sizeof(out); i++)
		out[i] = (i + 1) % LINE ? '.' : '\n';
	while (poll(&fd, 1, -1) > 0) {
		if (fd.revents & POLLOUT) {
			len = send(fd.fd, out + sent, sizeof(out) - sent, MSG_DONTWAIT);
			if (len < 0)
				break;
			sent = (sent + len) % sizeof(out);
		}
		if (fd.revents & ~POLLOUT) {
			len = recv(fd.fd, in, sizeof(in), 0);
			if (len <= 0)
				break;
			for (ssize_t i = 0; i < len; i++)
				flood_echoes += in[i] == '\n';
		}
	}
	err(1, "flood");
}

static void format_line(char line[LINE + 1], const struct request *request)
{
	snprintf(line, LINE + 1, "%0*td\n", LINE - 1, request - requests);
}

static void send_request(size_t index)
{
	struct request *request = &requests[nr_sent++];
	struct client *client = &clients[index];
	char line[LINE + 1];

	if (nr_sent > MAX_REQUESTS)
		errx(1, "too many requests");
	*request = (struct request){ now_us(), UNANSWERED, NULL };
	if (client->oldest)
		client->newest->next = request;
	else
		client->oldest = request;
	client->newest = request;
	format_line(line, request);
	if (send(fds[index].fd, line, LINE, MSG_DONTWAIT) != LINE)
		err(1, "send");
}

static void take_reply(struct client *client)
{
	struct request *request = client->oldest;
	char line[LINE + 1];

	if (!request)
		errx(1, "a reply to nothing");
	format_line(line, request);
	if (client->len == LINE && !memcmp(client->line, line, LINE))
		request->latency = now_us() - request->sent_at;
	else if (!memcmp(client->line, "stale\n", strlen("stale\n")))
		request->latency = STALE;
	else
		errx(1, "a wrong reply");
	client->oldest = request->next;
	client->len = 0;
	nr_answered++;
}

static void receive(int fd, struct client *client)
{
	char buf[4096];
	ssize_t len = recv(fd, buf, sizeof(buf), 0);

	if (len <= 0)
		errx(1, "the service closed a connection");
	for (ssize_t i = 0; i < len; i++) {
		client->line[client->len++] = buf[i];
		if (buf[i] == '\n' || client->len == LINE)
			take_reply(client);
	}
}

/* Returns early once something has come. */
static void receive_until(long deadline, size_t nr_clients)
{
	long us = deadline - now_us();
	struct timespec timeout = { 0, 0 };

	if (us > 0)
		timeout = (struct timespec){ us / 1000000, us % 1000000 * 1000 };
	if (ppoll(fds, nr_clients, &timeout, NULL) < 0)
		err(1, "poll");
	for (size_t i = 0; i < nr_clients; i++)
		if (fds[i].revents)
			receive(fds[i].fd, &clients[i]);
}

/* Poisson arrivals, each at a random client. */
static void offer(long us, size_t nr_clients, double rate)
{
	long next = now_us(), end = next + us;

	if (!nr_clients)
		next = end;
	while (now_us() < end) {
		for (; next < end && next <= now_us(); next -= log(1 - drand48()) * 1e6 / rate)
			send_request(lrand48() % nr_clients);
		receive_until(next < end ? next : end, nr_clients);
	}
}

static void report(const struct request *request)
{
	if (request->latency < 0)
		puts(request->latency == STALE ? "stale" : "unanswered");
	else
		printf("%ld\n", request->latency);
}

int main(int argc, char **argv)
{
	size_t nr_flooders, nr_clients, first;
	long flooders[MAX_CONNS], echoes, end;
	pthread_t thread;

	if (argc != 6)
		errx(2, "usage: tcp_load FLOODERS CLIENTS RATE MS SEED");
	nr_flooders = strtoul(argv[1], NULL, 10);
	nr_clients = strtoul(argv[2], NULL, 10);
	if (nr_flooders > MAX_CONNS || nr_clients > MAX_CONNS || (nr_clients && atof(argv[3]) <= 0))
		errx(2, "up to %d of each, and clients need a rate", MAX_CONNS);
	srand48(atol(argv[5]));

	for (size_t i = 0; i < nr_clients; i++)
		fds[i] = (struct pollfd){ join(), POLLIN, 0 };
	for (size_t i = 0; i < nr_flooders; i++)
		flooders[i] = join();
	for (size_t i = 0; i < nr_flooders; i++)
		if (pthread_create(&thread, NULL, flood, (void *)flooders[i]))
			errx(1, "cannot start a flooder");

	offer(WARM_UP_US, nr_clients, atof(argv[3]));
	first = nr_sent;
	echoes = flood_echoes;
	offer(atol(argv[4]) * 1000, nr_clients, atof(argv[3]));
	echoes = flood_echoes - echoes;
	for (end = now_us() + GRACE_US; nr_answered < nr_sent && now_us() < end;)
		receive_until(end, nr_clients);

	printf("%ld\n", echoes);
	for (size_t i = first; i < nr_sent; i++)
		report(&requests[i]);
	return 0;
}
