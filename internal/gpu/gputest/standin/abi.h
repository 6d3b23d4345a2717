// What the stand-in driver and the modules that it loads agree on. Modules include no system
// header, which keeps compiling them quick.
#pragma once

struct uint3 {
  unsigned x, y, z;
};

// What each lane of a warp brought to a warp-level call, and which lanes took part.
struct standin_meeting {
  const unsigned long long *values;
  unsigned lanes;
};

// The running thread, and the calls with which it gives way to the others.
struct standin_thread {
  uint3 index, block, block_size, grid_size;
  void (*barrier)();
  standin_meeting (*meet)(unsigned mask, int operation, unsigned long long value);
  void (*trap)();
};

// A module exports one of these as standin_module, and one kernel as standin_kernel_NAME each.
struct standin_globals {
  standin_thread *thread;
  char *shared, *shared_end;
};

struct standin_kernel {
  void (*run)(void **params);
  unsigned count;
  const unsigned *sizes;
};

// A cubin is this, and then a shared object.
struct standin_cubin {
  unsigned magic, arch;
  unsigned long long size;
};

constexpr unsigned standin_magic = 0x4e495453;
constexpr unsigned char standin_poison = 0xa5;
