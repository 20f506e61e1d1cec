#include "source/parcel.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct parcel {
  struct msghdr header;
  struct iovec piece;
  char text[NUDGE_GREETING_BYTES];
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(NUDGE_PARTS * sizeof(int))];
};

static void prepare(struct parcel *parcel) {
  *parcel = (struct parcel){.piece = {parcel->text, sizeof parcel->text},
                            .header = {.msg_iov = &parcel->piece,
                                       .msg_iovlen = 1,
                                       .msg_control = parcel->control,
                                       .msg_controllen = sizeof parcel->control}};
}

int nudge_parcel_send(int socket, const char *greeting, const int parts[NUDGE_PARTS]) {
  struct parcel parcel;
  prepare(&parcel);
  memcpy(parcel.text, greeting, sizeof parcel.text);
  struct cmsghdr *rights = (struct cmsghdr *)parcel.control;
  *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(NUDGE_PARTS * sizeof(int)),
                             .cmsg_level = SOL_SOCKET,
                             .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), parts, NUDGE_PARTS * sizeof(int));
  return sendmsg(socket, &parcel.header, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int nudge_parcel_peek(int socket, const char *greeting, int parts[NUDGE_PARTS]) {
  struct parcel parcel;
  prepare(&parcel);
  if (recvmsg(socket, &parcel.header, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
    return errno == EBADF ? -EBADF : -EINVAL;
  size_t count = 0;
  const struct cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header);
  if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
    count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(parts, CMSG_DATA(rights), count * sizeof(int));
  }
  bool greets = memcmp(parcel.text, greeting, sizeof parcel.text) == 0;
  if (greets && count == NUDGE_PARTS)
    return 0;
  while (count)
    close(parts[--count]);
  /* The parts are cut short if the kernel had no room for them. */
  return greets && parcel.header.msg_flags & MSG_CTRUNC ? -EMFILE : -EINVAL;
}
