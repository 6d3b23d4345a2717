// 1024 threads leave each 64 registers, and this keeps 100 values alive.
TD_KERNEL __launch_bounds__(1024, 1) fault_spill(volatile f32 *data, u32 rounds) {
  f32 values[100];
#pragma unroll
  for (int i = 0; i < 100; i++) values[i] = data[i + td_thread()];
#pragma unroll 1
  for (u32 round = 0; round < rounds; round++)
#pragma unroll
    for (int i = 0; i < 100; i++) values[i] *= values[(i + 7) % 100];
#pragma unroll
  for (int i = 0; i < 100; i++) data[i + td_thread()] = values[i];
}
