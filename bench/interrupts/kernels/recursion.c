/* Recursion with no loop in the source: Fibonacci, Takeuchi's function and a walk over a tree. */
#include "workload.h"

struct node {
  struct node *left, *right;
  uint32_t key;
};

static struct node *root;
static uint64_t total;

static uint64_t fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int takeuchi(int x, int y, int z) {
  if (y >= x)
    return z;
  return takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y));
}

static struct node *grow(uint32_t count) {
  if (count == 0)
    return NULL;
  struct node *node = allocate(1, sizeof *node);
  uint32_t left = random_below(count);
  node->key = random_below(1000);
  node->left = grow(left);
  node->right = grow(count - 1 - left);
  return node;
}

static uint64_t heaviest_path(const struct node *node) {
  if (!node)
    return 0;
  uint64_t left = heaviest_path(node->left);
  uint64_t right = heaviest_path(node->right);
  return node->key + (left > right ? left : right);
}

void workload_setup(void) {
  root = grow(300000);
}

void workload_run(void) {
  total = fibonacci(parameter(34)) + takeuchi(parameter(28), 18, 9) + heaviest_path(root);
}

uint64_t workload_checksum(void) {
  return total;
}
