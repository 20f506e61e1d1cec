/*
 * Sleeping and waking: runtime/task/idle.{h,c}, the callers in sched.c, and the sleep word of
 * runtime/source/poller.c.
 *
 * A task stands for one that keeps its worker for good: it ends only when all TASKS have begun. So
 * a lost wake leaves a task queued beside a sleeping worker, and the model deadlocks. The first task
 * makes the others ready, but for the last OUTSIDE ones, which a plain thread spawns. At the end
 * every worker must stop, and none before every task has ended and the plain thread has left.
 *
 * A load that is not sequentially consistent may return any value that the object has had since the
 * thread's last fence or its own last change of it. A queue is only its length: see queue.pml.
 */
#define SEARCHER 1
#define SLEEPER 4
#define wants_wake(counts) ((counts) >= SLEEPER && (counts) % SLEEPER == 0)

#define AWAKE 0
#define ASLEEP 1
#define WOKEN 2

/* Each is one way to break the code. */
#define NOTIFY_WITHOUT_FENCE 1
#define REST_WITHOUT_FENCE 2
#define NO_PASSING_ON 3
#define VISITORS_IGNORED 4

#define THREADS (WORKERS + 1)
#define COUNTS WORKERS /* The objects before it are the lengths of the queues. */
#define OBJECTS (WORKERS + 1)

byte value[OBJECTS];
bool stale[THREADS * OBJECTS]; /* A thread may still read a value that fails the test. */
hidden byte nth, failed;

bool locked; /* Only where a section under the lock has more than one step. */
bool open = true;
bool listed[WORKERS];
byte visitors;
byte live = 1;
byte sleep[WORKERS];
bool doorbell[WORKERS];
bool closed[WORKERS];
byte begun;

/*
 * The protocol puts one test to each object: whether a wake is wanted, or a queue has a task. An old
 * value that passes only leads to a second check, under the lock or by a search, as after an early
 * end of a sleep. So only old values that fail are tracked.
 */
#define test(object) (object == COUNTS -> wants_wake(value[COUNTS]) : value[object] > 0)
#define may_fail(object) (stale[me * OBJECTS + object] || !test(object))

inline add(object, amount) {
  d_step {
    failed = !test(object);
    value[object] = value[object] + (amount);
    for (nth : 0 .. THREADS - 1) {
      stale[nth * OBJECTS + object] =
        nth != me && test(object) && (stale[nth * OBJECTS + object] || failed)
    }
    skip
  }
}

inline fence(omitted) {
  d_step {
    for (nth : 0 .. OBJECTS - 1) {
      stale[me * OBJECTS + nth] = omitted && stale[me * OBJECTS + nth]
    }
    skip
  }
}

inline poller_wake(whom) {
  atomic {
    assert(!closed[whom]);
    doorbell[whom] = doorbell[whom] || sleep[whom] == ASLEEP;
    sleep[whom] = WOKEN
  }
}

inline poller_sleep() {
  atomic {
    if
    :: sleep[me] == AWAKE && !timed -> sleep[me] = ASLEEP; doorbell[me]
    :: skip /* A token, a timeout, or I/O. */
    fi;
    sleep[me] = AWAKE;
    doorbell[me] = false
  }
}

inline unlist(whom) {
  listed[whom] = false;
  add(COUNTS, SEARCHER - SLEEPER)
}

/* The order of the list of sleepers is left open. */
inline idle_wake() {
  atomic {
    !locked;
    if
    :: test(COUNTS) && listed[0] -> i = 1
    :: test(COUNTS) && listed[1] -> i = 2
    :: test(COUNTS) && listed[WORKERS - 1] -> i = WORKERS
    :: else
    fi;
    if
    :: i -> unlist(i - 1)
    :: else
    fi
  }
  atomic {
    if
    :: i -> poller_wake(i - 1); i = 0
    :: else
    fi
  }
}

inline wake_if_found() {
  if
  :: atomic { found -> found = false }
    idle_wake()
  :: else
  fi
}

inline ready(queue) {
  atomic { live++; add(queue, 1) }
  atomic {
    fence(FAULT == NOTIFY_WITHOUT_FENCE);
    if
    :: may_fail(COUNTS)
    :: test(COUNTS) -> found = true
    fi
  }
  wake_if_found()
}

/* Goes on with `found` set if a queue was seen to have a task. */
inline is_work_anywhere() {
  do
  :: atomic { i < WORKERS && may_fail(i) -> i++ }
  :: atomic { i < WORKERS && test(i) -> found = true; i = 0; break }
  :: atomic { i == WORKERS -> i = 0; break }
  od
}

inline pass_on() {
  atomic { fence(false); found = test(COUNTS) && FAULT != NO_PASSING_ON }
  if
  :: atomic { found -> found = false }
    is_work_anywhere();
    wake_if_found()
  :: else
  fi
}

/* A search may give up at any time. A stolen task is in no queue for a moment. */
inline steal(victim) {
  atomic { me != victim && value[victim] -> add(victim, -1) }
  add(me, 1)
}

/* With the lock held. The count of visitors is read before the tallies. */
inline close_if_done() {
  atomic {
    if
    :: live == 0 && !timed ->
      open = false;
      for (i : 0 .. WORKERS - 1) { poller_wake(i) }
      i = 0
    :: else -> timed = timed && live == 0
    fi;
    locked = false
  }
}

inline rest() {
  atomic {
    !locked;
    listed[me] = true;
    add(COUNTS, SLEEPER - SEARCHER);
    locked = open && value[COUNTS] == WORKERS * SLEEPER;
    timed = locked && visitors && FAULT != VISITORS_IGNORED;
    found = locked
  }
  if
  :: found -> close_if_done()
  :: else
  fi;
  atomic { found = false; fence(FAULT == REST_WITHOUT_FENCE) }
  is_work_anywhere();
  if
  :: !found -> poller_sleep()
  :: else
  fi;
  atomic {
    !locked;
    if
    :: listed[me] -> unlist(me)
    :: else
    fi;
    found = false;
    timed = false;
    if
    :: !open -> assert(live == 0 && visitors == 0); closed[me] = true; goto stop
    :: else
    fi
  }
}

inline run_task() {
  atomic { begun++; others = (begun == 1 -> TASKS - OUTSIDE - 1 : 0) }
  do
  :: atomic { others -> others-- }
    ready(me)
  :: atomic { !others && begun >= TASKS -> live--; break }
  od
}

proctype worker(byte me) {
  bool found, timed;
  byte i, others;
  do
  :: atomic { value[me] -> add(me, -1) }
    pass_on();
    run_task()
  :: atomic { !value[me] -> add(COUNTS, SEARCHER) }
    do
    :: value[me] -> break
    :: steal((me + 1) % WORKERS); break
    :: steal((me + WORKERS - 1) % WORKERS); break
    :: true -> rest()
    od;
    atomic { skip; add(COUNTS, -SEARCHER) }
  od;
stop:
  skip
}

/* The LATE spawns are beyond TASKS, and may come after the run has closed. */
proctype plain_thread(byte me) {
  bool found;
  byte i, spawns;
  do
  :: atomic { spawns < OUTSIDE + LATE && !locked && open -> visitors++; spawns++ }
    ready(0);
    visitors--
  :: spawns == OUTSIDE + LATE || !open -> break
  od
}

init {
  byte i;
  atomic {
    value[0] = 1;
    for (i : 0 .. WORKERS - 1) { run worker(i) }
    run plain_thread(WORKERS)
  }
}
