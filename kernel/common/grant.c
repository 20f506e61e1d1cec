// SPDX-License-Identifier: GPL-2.0-only
/*
 * The programs that may run with interrupts masked.
 *
 * A grant is for one file, which must carry the compiler's mark and cannot be written while it is
 * listed. Anybody can forge the mark, so it only guards against a mistake. What protects the
 * machine is that a grant takes privilege, and that the watchdog takes it back.
 */
#include <linux/capability.h>
#include <linux/elf.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "nudge.h"

struct grant {
  struct list_head link;
  struct file *program;
  bool taken_back;
  char path[];
};

/* Read under RCU. The lock that the kernel holds around parameters keeps writers apart. */
static LIST_HEAD(grants);

static struct grant *find(const struct file *program) {
  struct grant *grant;
  list_for_each_entry_rcu(grant, &grants, link, true) {
    if (program && file_inode(grant->program) == file_inode(program))
      return grant;
  }
  return NULL;
}

static struct grant *find_current(void) {
  return current->mm ? find(rcu_dereference(current->mm->exe_file)) : NULL;
}

bool nudge_is_granted(void) {
  rcu_read_lock();
  const struct grant *grant = find_current();
  bool granted = grant && !READ_ONCE(grant->taken_back);
  rcu_read_unlock();
  return granted;
}

void nudge_take_back(void) {
  rcu_read_lock();
  struct grant *grant = find_current();
  if (grant)
    WRITE_ONCE(grant->taken_back, true);
  rcu_read_unlock();
  pr_warn_ratelimited("nudge: %s[%d] stopped polling, and has lost its grant\n", current->comm,
                      task_pid_nr(current));
}

static bool read_at(struct file *file, void *to, size_t bytes, loff_t offset) {
  return kernel_read(file, to, bytes, &offset) == (ssize_t)bytes;
}

static bool has_mark_in(struct file *file, const Elf64_Phdr *segment) {
  u64 alignment = segment->p_align == 8 ? 8 : 4;
  struct {
    Elf64_Nhdr head;
    char owner[sizeof NUDGE_NOTE_OWNER];
  } __packed note;
  for (u64 at = 0; at < min_t(u64, segment->p_filesz, SZ_64K);) {
    if (!read_at(file, &note, sizeof note, (loff_t)(segment->p_offset + at)))
      return false;
    if (note.head.n_type == NUDGE_NOTE_POLLED && note.head.n_namesz == sizeof note.owner &&
        memcmp(note.owner, NUDGE_NOTE_OWNER, sizeof note.owner) == 0)
      return true;
    at = ALIGN(at + sizeof note.head + note.head.n_namesz, alignment);
    at = ALIGN(at + note.head.n_descsz, alignment);
  }
  return false;
}

static bool has_mark(struct file *file) {
  Elf64_Ehdr head;
  if (!read_at(file, &head, sizeof head, 0) || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 ||
      head.e_ident[EI_CLASS] != ELFCLASS64)
    return false;
  for (u64 i = 0; i < head.e_phnum; i++) {
    Elf64_Phdr segment;
    if (!read_at(file, &segment, sizeof segment, (loff_t)(head.e_phoff + (i * sizeof segment))))
      return false;
    if (segment.p_type == PT_NOTE && has_mark_in(file, &segment))
      return true;
  }
  return false;
}

static void drop(struct grant *grant) {
  list_del_rcu(&grant->link);
  synchronize_rcu();
  allow_write_access(grant->program);
  fput(grant->program);
  kfree(grant);
}

void nudge_drop_grants(void) {
  struct grant *grant;
  struct grant *next;
  list_for_each_entry_safe(grant, next, &grants, link) {
    drop(grant);
  }
}

static int add(struct file *program, const char *path) {
  struct grant *grant = find(program);
  if (grant) {
    WRITE_ONCE(grant->taken_back, false);
    return 0;
  }
  if (!S_ISREG(file_inode(program)->i_mode))
    return -ENOEXEC;
  int error = deny_write_access(program);
  if (error)
    return error;
  if (!has_mark(program)) {
    pr_warn("nudge: %s was not built with -fnudge-mode=polled\n", path);
    allow_write_access(program);
    return -ENOEXEC;
  }
  size_t bytes = strlen(path) + 1;
  grant = kzalloc(sizeof *grant + bytes, GFP_KERNEL);
  if (!grant) {
    allow_write_access(program);
    return -ENOMEM;
  }
  grant->program = get_file(program);
  memcpy(grant->path, path, bytes);
  list_add_tail_rcu(&grant->link, &grants);
  return 0;
}

/* Goes by the name as well, since the file may have been removed or replaced. */
static int withdraw(const struct file *program, const char *path) {
  int error = -ENOENT;
  struct grant *grant;
  struct grant *next;
  const struct grant *same_file = find(program);
  list_for_each_entry_safe(grant, next, &grants, link) {
    if (grant == same_file || strcmp(grant->path, path) == 0) {
      drop(grant);
      error = 0;
    }
  }
  return error;
}

static int change(const char *text, bool adds) {
  /* There are no files yet on the command line, and a failed load would leave grants behind. */
  if (!nudge_device_is_registered())
    return -EINVAL;
  if (!capable(CAP_SYS_ADMIN))
    return -EPERM;
  size_t length = strlen(text);
  char *path = kstrndup(text, length - (length && text[length - 1] == '\n'), GFP_KERNEL);
  if (!path)
    return -ENOMEM;
  struct file *program = filp_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_LARGEFILE, 0);
  int error = PTR_ERR_OR_ZERO(program);
  if (!adds)
    error = withdraw(error ? NULL : program, path);
  else if (!error)
    error = add(program, path);
  if (!IS_ERR(program))
    fput(program);
  kfree(path);
  return error;
}

static int set_grant(const char *text, const struct kernel_param *parameter) {
  return change(text, true);
}

static int set_revoke(const char *text, const struct kernel_param *parameter) {
  return change(text, false);
}

static int list_grants(char *page, const struct kernel_param *parameter) {
  int length = 0;
  const struct grant *grant;
  list_for_each_entry(grant, &grants, link) {
    length += scnprintf(page + length, PAGE_SIZE - length, "%s %s\n",
                        READ_ONCE(grant->taken_back) ? "taken-back" : "granted", grant->path);
  }
  return length;
}

module_param_call(grant, set_grant, list_grants, NULL, 0644);
module_param_call(revoke, set_revoke, NULL, NULL, 0200);
