/* The executor's short-lived threads, and ending a wait that nobody will answer. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/util.h"

/* A call that may be waiting for a peer. */
struct waiter {
	pthread_t thread;
	/* Posted when the call has returned. */
	sem_t returned;
	/* How long the call may wait. 0 means until the guest is idle. */
	int patience_ms;
	_Atomic bool interrupted;
};

/* At most one thread of each role runs at a time. */
enum thread_role {
	THREAD_RACER,
	THREAD_INTERRUPTER,
	THREAD_ROLES
};

pthread_t thread_start(enum thread_role role, void *(*run)(void *), void *argument);
/* Lets @thread run for @span_us, and then takes the processor from it wherever it is. */
void thread_lend_time(pthread_t thread, int span_us);
/* Returns when the call does. After patience_ms, a signal ends the call's wait with EINTR. */
void waiter_watch(struct waiter *waiter);
/* Whether some other thread, once the guest is idle, sleeps in the connection manager. */
bool some_thread_awaits_peer(void);
