/*
 * C11's relaxed, acquire and release orders, for THREADS threads and CELLS atomic objects.
 *
 * Each cell keeps all its stores, and each thread a vector clock of what happens before it. A load
 * may return any store that is not older than one that the thread has read or that happens before
 * it. That leaves out only a load that reads a later store, which touch() catches as a race.
 */
#define RELAXED false
#define ACQUIRE true
#define RELEASE true

typedef Clock { byte at[THREADS] }
typedef Event { byte thread; byte time }
typedef Store { byte value; Event made; Clock released }
typedef Cell { byte newest; Store stores[MOST_STORES] }
typedef Lock { bool held; Clock released }

Cell cells[CELLS];
hidden byte nth;

/* Declares what each thread needs. It must also have `me`. */
#define THREAD_STATE Clock clock; byte floor[CELLS]

#define newest_store(cell) cells[cell].stores[cells[cell].newest]
#define happens_before(event) (event.thread == me || event.time <= clock.at[event.thread])

inline merge(into, from) {
  for (nth : 0 .. THREADS - 1) {
    into.at[nth] = (from.at[nth] > into.at[nth] -> from.at[nth] : into.at[nth])
  }
  skip
}

inline release_to(other) {
  clock.at[me]++;
  merge(other, clock)
}

inline note(event) {
  event.thread = me;
  event.time = clock.at[me] + 1
}

/* An access that must be ordered after the last one that `event` records. */
inline touch(event) {
  assert(happens_before(event));
  note(event)
}

inline load(result, cell, order) {
  atomic {
    d_step {
      for (nth : 1 .. cells[cell].newest) {
        floor[cell] = (nth > floor[cell] && happens_before(cells[cell].stores[nth].made)
                       -> nth : floor[cell])
      }
      skip
    }
    do
    :: floor[cell] < cells[cell].newest -> floor[cell]++
    :: break
    od;
    result = cells[cell].stores[floor[cell]].value;
    d_step {
      if
      :: order -> merge(clock, cells[cell].stores[floor[cell]].released)
      :: else
      fi;
      skip
    }
  }
}

inline append(cell, new, order) {
  cells[cell].newest++;
  floor[cell] = cells[cell].newest;
  newest_store(cell).value = new;
  note(newest_store(cell).made);
  if
  :: order -> release_to(newest_store(cell).released)
  :: else
  fi
}

inline store(cell, new, order) {
  atomic { d_step { append(cell, new, order); skip } }
}

/* A success continues the release sequence. A failure has seen the newest store, relaxed. */
inline compare_exchange(done, cell, old, new, order) {
  done = (newest_store(cell).value == old);
  floor[cell] = cells[cell].newest;
  if
  :: done ->
    append(cell, new, order);
    merge(newest_store(cell).released, cells[cell].stores[cells[cell].newest - 1].released)
  :: else
  fi
}

inline lock(which) {
  d_step { !which.held; which.held = true; merge(clock, which.released) }
}

inline unlock(which) {
  d_step { release_to(which.released); which.held = false }
}
