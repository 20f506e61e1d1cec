// SPDX-License-Identifier: GPL-2.0-only
// TIDY: -D_GNU_SOURCE -Iruntime
/* The guest's first process: a shell just large enough to try the kernel out. */
#include "guest.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 16, NOBODY = 65534 };

static const char help[] =
    "get NAME           print a parameter, such as counters, or a file with a full path\n"
    "set NAME VALUE     write a parameter: delivery, interval_ns, grant, revoke, ...\n"
    "work ...           run a workload that polls; 'plain' is the same without probes\n"
    "nobody COMMAND     run without privilege\n"
    "on CPU COMMAND     run on one CPU\n"
    "COMMAND & COMMAND  run both at once\n"
    "load, unload       the module, on x86-64\n"
    "exit               turn the machine off\n";

static int open_parameter(const char *name, int flags) {
  char path[256];
  snprintf(path, sizeof path, "%s%s", name[0] == '/' ? "" : PARAMETERS, name);
  int file = open(path, flags);
  if (file < 0)
    err(1, "%s", name);
  return file;
}

static void get(const char *name) {
  char text[4096];
  int file = open_parameter(name, O_RDONLY);
  for (ssize_t bytes; (bytes = read(file, text, sizeof text)) > 0;)
    TRY(write(STDOUT_FILENO, text, bytes));
}

static void set(const char *name, const char *value) {
  if (write(open_parameter(name, O_WRONLY), value, strlen(value)) < 0)
    err(1, "%s", name);
}

static bool is(char **words, const char *name, int arguments) {
  for (int i = 0; i <= arguments; i++)
    if (!words[i])
      return false;
  return strcmp(words[0], name) == 0;
}

/* In a process of its own. */
static void execute(char **words) {
  if (is(words, "help", 0)) {
    fputs(help, stdout);
  } else if (is(words, "get", 1)) {
    get(words[1]);
  } else if (is(words, "set", 2)) {
    set(words[1], words[2]);
  } else if (is(words, "nobody", 1)) {
    TRY(setuid(NOBODY));
    execute(words + 1);
  } else if (is(words, "on", 2)) {
    run_on((int)strtol(words[1], NULL, 10));
    execute(words + 2);
  } else if (is(words, "load", 0)) {
    TRY(syscall(SYS_finit_module, open_parameter("/nudge.ko", O_RDONLY), "", 0));
  } else if (is(words, "unload", 0)) {
    TRY(syscall(SYS_delete_module, "nudge", 0));
  } else if (is(words, "exit", 0)) {
    TRY(reboot(RB_POWER_OFF));
  } else if (words[0]) {
    execvp(words[0], words);
    err(127, "%s", words[0]);
  }
}

/* Returns 0 if every command of the line succeeded. */
static int run_line(char *line) {
  for (char *command; (command = strsep(&line, "&"));) {
    pid_t child = fork();
    TRY(child);
    if (child != 0)
      continue;
    char *words[MOST_WORDS + 1] = {strtok(command, " \n")};
    for (int i = 1; i < MOST_WORDS && words[i - 1]; i++)
      words[i] = strtok(NULL, " \n");
    execute(words);
    exit(0);
  }
  int worst = 0;
  for (int status; wait(&status) > 0;)
    if (status)
      worst = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return worst;
}

/* The x86-64 guest has no eth0, and needs none. */
static void bring_up(const char *name, const char *address) {
  struct ifreq request = {0};
  struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(address)};
  int handle = socket(AF_INET, SOCK_DGRAM, 0);
  TRY(handle);
  snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
  memcpy(&request.ifr_addr, &own, sizeof own);
  if (ioctl(handle, SIOCSIFADDR, &request) == 0) {
    request.ifr_flags = IFF_UP;
    TRY(ioctl(handle, SIOCSIFFLAGS, &request));
  }
  close(handle);
}

int main(void) {
  TRY(mount("dev", "/dev", "devtmpfs", 0, NULL));
  TRY(mount("proc", "/proc", "proc", 0, NULL));
  TRY(mount("sys", "/sys", "sysfs", 0, NULL));
  bring_up("lo", "127.0.0.1");
  bring_up("eth0", "10.0.0.2");
  if (access(PARAMETERS "grant", F_OK) == 0)
    run_line((char[]){"set grant /init & set grant /bin/work"});

  puts("Type 'help' for the commands.");
  char line[256];
  for (int status = 0;; status = run_line(line)) {
    polled_status();
    printf("[%d]# ", status);
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
      TRY(reboot(RB_POWER_OFF));
  }
}
