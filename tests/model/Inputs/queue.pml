/*
 * runtime/task/queue.{h,c}, access for access, with a ring of SLOTS. FAULT is 0 or one below.
 *
 * Worker 0 pushes TASKS tasks, pops when it likes, and at the end steals back from worker 1. Every
 * other worker steals from worker 0, STEALS times, and pops what it got. Checked: each task is run
 * exactly once, by a worker that sees what its pusher wrote, and no slot is reused before its taker
 * has read it.
 */
#define MOST_MOVED (SLOTS / 2)
#define MOST_STORES (2 * TASKS)

#define HEAD(q) ((q) * (3 + SLOTS))
#define TAIL(q) (HEAD(q) + 1)
#define SPILLED(q) (HEAD(q) + 2)
#define SLOT(q, i) (HEAD(q) + 3 + (i) % SLOTS)
#define CELLS HEAD(THREADS)

#include "clocks.pml"

/* Each is one way to break the code. */
#define RELAXED_TAIL 1 /* push does not release. */
#define RELAXED_HEAD 2 /* push does not acquire. */
#define POP_BY_STORE 3 /* pop ignores that there are thieves. */

/* Only worker 0 pushes, so only its queue has a list. */
Lock list_lock;
chan list = [TASKS] of { byte };

Event contents[TASKS + 1];
Event taken[THREADS * SLOTS];
byte runs[TASKS + 1];
byte ended;

inline fill_slot(index, with) {
  d_step {
    assert(happens_before(taken[me * SLOTS + (index) % SLOTS]));
    append(SLOT(me, index), with, RELAXED);
  }
}

inline spill() {
  lock(list_lock);
  load(spilled, SPILLED(me), RELAXED);
  list!task;
  store(SPILLED(me), spilled + 1, RELAXED);
  unlock(list_lock)
}

inline refill(from) {
  load(end, HEAD(me), ACQUIRE);
  lock(list_lock);
  load(spilled, SPILLED(from), RELAXED);
  count = (me == from -> spilled : spilled - spilled / 2);
  count = (count < MOST_MOVED -> count : MOST_MOVED);
  for (i : 1 .. count) {
    list?task;
    fill_slot(end + i - 1, task)
  }
  store(TAIL(me), end + count, RELEASE);
  store(SPILLED(from), spilled - count, RELEASE);
  unlock(list_lock)
}

inline push() {
  load(head, HEAD(me), FAULT != RELAXED_HEAD);
  load(tail, TAIL(me), RELAXED);
  if
  :: tail - head == SLOTS -> spilled = 1
  :: else -> load(spilled, SPILLED(me), RELAXED)
  fi;
  if
  :: spilled -> spill()
  :: else ->
    fill_slot(tail, task);
    store(TAIL(me), tail + 1, FAULT != RELAXED_TAIL)
  fi
}

/* Leaves 0 in `task` if the queue is empty. */
inline pop() {
  do
  :: load(head, HEAD(me), RELAXED);
    load(tail, TAIL(me), RELAXED);
    if
    :: head == tail ->
      count = 0;
      load(spilled, SPILLED(me), RELAXED);
      if
      :: spilled -> refill(me)
      :: else
      fi;
      if
      :: count == 0 -> task = 0; break
      :: else
      fi
    :: else ->
      load(task, SLOT(me, head), RELAXED);
      d_step {
        head = (FAULT == POP_BY_STORE -> newest_store(HEAD(me)).value : head);
        compare_exchange(done, HEAD(me), head, head + 1, RELEASE);
      }
      if
      :: done -> assert(task != 0); break
      :: else
      fi
    fi
  od
}

inline steal(from) {
  load(end, HEAD(me), ACQUIRE);
  do
  :: load(head, HEAD(from), ACQUIRE);
    load(tail, TAIL(from), ACQUIRE);
    if
    :: tail == head ->
      load(spilled, SPILLED(from), RELAXED);
      if
      :: spilled -> refill(from)
      :: else
      fi;
      break
    :: tail < head || tail - head > SLOTS
    :: else ->
      count = tail - head - (tail - head) / 2;
      for (i : 1 .. count) {
        load(task, SLOT(from, head + i - 1), RELAXED);
        fill_slot(end + i - 1, task)
      }
      task = 0;
      d_step {
        for (i : 1 .. (newest_store(HEAD(from)).value == head -> count : 0)) {
          note(taken[from * SLOTS + (head + i - 1) % SLOTS])
        }
        compare_exchange(done, HEAD(from), head, head + count, RELEASE);
      }
      if
      :: done -> store(TAIL(me), end + count, RELEASE); break
      :: else
      fi
    fi
  od
}

inline pop_and_run() {
  pop();
  done = false;
  d_step {
    if
    :: task -> touch(contents[task]); runs[task]++
    :: else
    fi;
    head = 0; tail = 0; end = 0; spilled = 0; count = 0; i = 0
  }
}

active [THREADS] proctype worker() {
  THREAD_STATE;
  byte me = _pid, head, tail, end, spilled, count, i, task, pushed, steals;
  bool done;
  do
  :: me == 0 && pushed < TASKS ->
    d_step { pushed++; task = pushed; note(contents[task]) }
    push()
  :: me == 0 && pushed > 0 && pushed < TASKS && task -> pop_and_run()
  :: me != 0 || pushed == TASKS ->
    do
    :: pop_and_run();
      if
      :: task == 0 -> break
      :: else
      fi
    od;
    if
    :: steals == (me == 0 -> 1 : STEALS) -> break
    :: else -> steals++; steal((me == 0 -> 1 : 0))
    fi
  od;
  ended++;
  d_step {
    for (i : 1 .. TASKS) { assert(ended < THREADS || runs[i] == 1) }
    skip
  }
}
