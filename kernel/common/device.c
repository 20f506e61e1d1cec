// SPDX-License-Identifier: GPL-2.0-only
/* /dev/nudge, through which a granted program sees what is pending and calls down. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "nudge.h"

static bool registered;

static int open_device(struct inode *inode, struct file *file) {
  return nudge_is_granted() ? 0 : -EPERM;
}

static int map_device(struct file *file, struct vm_area_struct *vma) {
  if (!nudge_is_granted() || (vma->vm_flags & (VM_WRITE | VM_EXEC)))
    return -EPERM;
  if (vma->vm_pgoff || vma->vm_end - vma->vm_start != NUDGE_DEVICE_BYTES)
    return -EINVAL;
  vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
  return nudge_arch_map(vma);
}

static long call_down(struct file *file, unsigned int command, unsigned long argument) {
  struct nudge_downcall __user *theirs = (struct nudge_downcall __user *)argument;
  struct nudge_downcall downcall = {};
  if (command != NUDGE_DOWNCALL)
    return -ENOTTY;
  if (copy_from_user(&downcall.polls, &theirs->polls, sizeof downcall.polls))
    return -EFAULT;
  int error = nudge_arch_downcall(&downcall, nudge_is_granted());
  if (!error && copy_to_user(theirs, &downcall, sizeof downcall)) {
    nudge_arch_downcall(&downcall, false);
    return -EFAULT;
  }
  return error;
}

/* A thread that closes the device may be unable to open it again, and then cannot call down. */
static int unmask_closer(struct file *file, fl_owner_t owner) {
  struct nudge_downcall unused = {};
  nudge_arch_downcall(&unused, false);
  return 0;
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .open = open_device,
    .flush = unmask_closer,
    .mmap = map_device,
    .unlocked_ioctl = call_down,
};

static struct miscdevice device = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = NUDGE_DEVICE_NAME,
    .fops = &operations,
    .mode = 0444,
};

int nudge_register_device(void) {
  int error = misc_register(&device);
  registered = !error;
  return error;
}

void nudge_unregister_device(void) {
  misc_deregister(&device);
  kernel_param_lock(THIS_MODULE);
  registered = false;
  nudge_drop_grants();
  kernel_param_unlock(THIS_MODULE);
}

bool nudge_device_is_registered(void) {
  return registered;
}

static int show_counters(char *page, const struct kernel_param *parameter) {
  return nudge_arch_show_counters(page);
}

module_param_call(counters, NULL, show_counters, NULL, 0444);
