/* Keeping the runtime's descriptors from a program that knows nothing of them. */
#ifndef NUDGE_SOURCE_HIDING_H
#define NUDGE_SOURCE_HIDING_H

/* Set by the library of `nudge run`. */
extern const struct nudge_hiding {
  void (*begin)(void);
  int (*end)(int fd);
  void (*reveal)(int fd);
} *nudge_hiding;

/* Evaluates `opening`, which gives a new descriptor or fails, and gives the number to use. */
#define NUDGE_HIDE(opening)                                                                        \
  (nudge_hiding ? (nudge_hiding->begin(), nudge_hiding->end(opening)) : (opening))

/* Before such a descriptor is closed. Returns it. */
static inline int nudge_reveal(int fd) {
  if (nudge_hiding)
    nudge_hiding->reveal(fd);
  return fd;
}

#endif
