/* The locks that rdma-core takes, each with a scheduling point. */
#include <errno.h>
#include <pthread.h>

#include "guest/world/schedule.h"
#include "inject/preempt.h"
#include "inject/real.h"

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	SCHEDULING_POINT("before", "pthread_mutex_lock");
	return REAL(pthread_mutex_lock)(mutex);
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	int result = REAL(pthread_mutex_unlock)(mutex);

	SCHEDULING_POINT("after", "pthread_mutex_unlock");
	return result;
}

int pthread_spin_lock(pthread_spinlock_t *lock)
{
	SCHEDULING_POINT("before", "pthread_spin_lock");
	if (pthread_spin_trylock(lock) == 0)
		return 0;

	int saved = errno;

	/* A stopped holder goes on only when the guest is idle, which spinning would prevent. */
	schedule_await_stopped();
	errno = saved;
	return REAL(pthread_spin_lock)(lock);
}

int pthread_spin_unlock(pthread_spinlock_t *lock)
{
	int result = REAL(pthread_spin_unlock)(lock);

	SCHEDULING_POINT("after", "pthread_spin_unlock");
	return result;
}
