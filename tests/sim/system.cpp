// An ordinary program gives its native output: threads, locks, exceptions, files, input and memory.
// RUN: %clangxx -std=c++20 -O2 -static -fuse-ld=lld %s -o %t
// RUN: echo 3 1 2 | %t %t.file >%t.native
// RUN: echo 3 1 2 | nudge sim --json --mechanisms flush,track --set cores=2 --set time_slice=20000 %t %t.file >%t.json
// RUN: %python -c 'import json, sys; runs = json.load(open(sys.argv[1]))["runs"]; assert [run["output"] for run in runs] == 3 * [open(sys.argv[2]).read()]; assert runs[2]["delivered"] > 10' %t.json %t.native
// RUN: FileCheck %s <%t.native
// CHECK: 600 600 caught 6 kept 7 timeout
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <thread>

int main(int, char **argv) {
  std::mutex mutex;
  std::atomic<int> atomic = 0;
  int locked = 0;
  std::thread threads[3];
  for (std::thread &thread : threads)
    thread = std::thread([&] {
      for (int i = 0; i < 200; i++) {
        atomic++;
        const std::lock_guard guard(mutex);
        locked++;
      }
    });
  for (std::thread &thread : threads)
    thread.join();
  std::printf("%d %d", atomic.load(), locked);

  try {
    throw std::runtime_error("caught");
  } catch (const std::exception &error) {
    std::printf(" %s", error.what());
  }

  int sum = 0;
  for (int number = 0; std::scanf("%d", &number) == 1;) // NOLINT(*-conversion)
    sum += number;
  std::FILE *file = std::fopen(argv[1], "w+");
  char word[8] = {};
  if (!file)
    return 1;
  std::fputs("kept", file);
  if (std::fseek(file, 0, SEEK_SET) == 0 && std::fgets(word, sizeof word, file))
    std::printf(" %d %s", sum, word);
  std::fclose(file);

  auto *volatile large = new char[1 << 24];
  large[1 << 23] = 7;
  std::printf(" %d", large[1 << 23]);
  delete[] large;

  std::unique_lock lock(mutex);
  if (!std::condition_variable().wait_for(lock, std::chrono::microseconds(50),
                                          [] { return false; }))
    std::puts(" timeout");
}
