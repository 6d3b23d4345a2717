// Runs a grid, one block at a time, with a fiber for each thread.
//
// A thread runs until it has to wait, and a warp runs as far as it can before the next one starts,
// backwards in even blocks and forwards in odd ones. So code that leaves out a barrier reads
// poison or stale values every time.
#pragma once

#include <cstdint>
#include <cstring>
#include <sys/mman.h>
#include <vector>

#include "abi.h"

// Saves the registers that a callee must keep, and goes on where the other stack left off.
extern "C" __attribute__((visibility("hidden"))) void standin_switch(void **save, void *load);
asm(R"(
  .pushsection .text
standin_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  pop %rax
  jmp *%rax
  .popsection
)");

namespace fibers {

constexpr unsigned max_threads = 1024, warp = 32;
constexpr size_t stack_size = 128 << 10, page = 4096;

enum State { ready, meeting, at_barrier, ended };

struct Fiber {
  State state;
  char *stack; // its top; taken when the thread starts
  void *saved;
  unsigned mask, met; // the lanes that it waits for, and those that came
  int operation;
  unsigned long long value;
};

// The driver's lock covers all of this.
static Fiber all[max_threads], *running;
static unsigned long long met_values[warp];
static std::vector<char *> free_stacks;
static void *scheduler;
static standin_thread thread;
static const standin_kernel *kernel;
static void **params;
static const char *fault;

static void pause(State state) {
  running->state = state;
  standin_switch(&running->saved, scheduler);
}

static void stop(const char *why) {
  fault = why;
  pause(ended);
}

static standin_meeting meet(unsigned mask, int operation, unsigned long long value) {
  if (!(mask >> thread.index.x % warp & 1)) stop("a lane is not in its own mask");
  running->mask = mask, running->operation = operation, running->value = value;
  pause(meeting);
  return {met_values, running->met};
}

static void start() {
  kernel->run(params);
  pause(ended);
}

static char *take_stack() {
  if (!free_stacks.empty()) {
    char *top = free_stacks.back();
    free_stacks.pop_back();
    return top;
  }
  void *base = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  mprotect(base, page, PROT_NONE);
  // Tops that differ within a page do not fight for the same cache lines.
  static unsigned made;
  return (char *)base + stack_size - made++ % 16 * 256;
}

static void resume(unsigned index) {
  Fiber &f = *(running = &all[index]);
  thread.index.x = index;
  if (!f.stack) {
    if (!(f.stack = take_stack())) {
      fault = "no memory for a thread's stack";
      return;
    }
    void **top = (void **)f.stack;
    top[-1] = nullptr; // where a call would have left its return address
    top[-2] = (void *)start;
    f.saved = top - 8;
  }
  standin_switch(&scheduler, f.saved);
  if (f.state == ended) {
    free_stacks.push_back(f.stack);
    f.stack = nullptr;
  }
}

// release readies each set of lanes that has met in full, and reports whether there was one.
static bool release(Fiber *lanes, unsigned count) {
  unsigned alive = 0, waiting = 0;
  for (unsigned i = 0; i < count; i++) {
    alive |= unsigned(lanes[i].state != ended) << i;
    waiting |= unsigned(lanes[i].state == meeting) << i;
  }
  bool any = false;
  for (unsigned left = waiting; left;) {
    Fiber &first = lanes[__builtin_ctz(left)];
    unsigned group = first.mask & alive, same = 0;
    for (unsigned i = 0; i < count; i++)
      same |= unsigned(lanes[i].mask == first.mask && lanes[i].operation == first.operation) << i;
    same &= waiting;
    left &= ~same;
    if (same != group) continue;
    any = true;
    for (unsigned i = 0; i < count; i++)
      if (group >> i & 1) lanes[i].state = ready, lanes[i].met = group, met_values[i] = lanes[i].value;
  }
  if (waiting && !any) fault = "lanes of a warp wait for each other at different calls";
  return any;
}

static void run_warp(unsigned first, unsigned count, bool backwards) {
  do {
    for (unsigned i = 0; i < count && !fault; i++) {
      unsigned index = first + (backwards ? count - 1 - i : i);
      if (all[index].state == ready) resume(index);
    }
  } while (!fault && release(all + first, count));
}

static void run_block(unsigned threads, bool backwards) {
  for (unsigned i = 0; i < threads; i++) all[i].state = ready;
  unsigned warps = (threads + warp - 1) / warp;
  for (bool more = true; more && !fault;) {
    for (unsigned i = 0; i < warps; i++) {
      unsigned first = (backwards ? warps - 1 - i : i) * warp;
      run_warp(first, threads - first < warp ? threads - first : warp, backwards);
    }
    more = false;
    for (unsigned i = 0; i < threads; i++)
      if (all[i].state == at_barrier) all[i].state = ready, more = true;
  }
}

// run_grid returns what went wrong, or null.
static const char *run_grid(standin_globals &module, const standin_kernel &k, void **p, unsigned blocks,
                            unsigned threads) {
  thread = {{}, {}, {threads, 1, 1}, {blocks, 1, 1}, [] { pause(at_barrier); }, meet, [] { stop("a thread trapped"); }};
  module.thread = &thread;
  kernel = &k, params = p, fault = nullptr;
  for (unsigned block = 0; block < blocks && !fault; block++) {
    if (module.shared) memset(module.shared, standin_poison, module.shared_end - module.shared);
    thread.block.x = block;
    run_block(threads, block % 2 == 0);
  }
  for (unsigned i = 0; fault && i < threads; i++)
    if (all[i].stack) free_stacks.push_back(all[i].stack), all[i].stack = nullptr;
  return fault;
}

} // namespace fibers
