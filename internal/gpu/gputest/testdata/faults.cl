// Each of these kernels is wrong in a way that one of the layers must notice.

TD_KERNEL fault_no_barrier(TD_GLOBAL u32 *out) {
  TD_SHARED u32 values[64];
  values[td_thread()] = td_thread();
  out[td_thread()] = values[63 - td_thread()];
}

TD_KERNEL fault_overrun(TD_GLOBAL u32 *out) { out[td_thread() + 1] = 1; }

TD_KERNEL fault_race(TD_GLOBAL u32 *out) { out[0] += td_thread(); }

#ifdef TD_CUDA
TD_KERNEL fault_no_warp_barrier(u32 *out) {
  __shared__ u32 values[64];
  values[td_thread()] = 1;
  out[td_thread()] = values[td_thread() ^ 1];
}

TD_KERNEL fault_divergent_shuffle(u32 *out) {
  if (td_thread() < 16) out[td_thread()] = __shfl_sync(~0u, 1, 0);
  __syncthreads();
}

TD_KERNEL fault_trap(u32 *out) { __trap(); }
#endif
