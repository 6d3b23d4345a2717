// Each thread of a block of 64 writes 12 results.
TD_KERNEL test_warp(u32 *out, f64 *sum, f32 *small_sum) {
  u32 t = td_thread();
  out += 12 * t;
  out[0] = __ballot_sync(~0u, t % 3 == 0);
  out[1] = __shfl_sync(~0u, t, 5);
  out[2] = __shfl_sync(~0u, t, 1, 8);
  out[3] = __shfl_down_sync(~0u, t, 3, 8);
  out[4] = __shfl_up_sync(~0u, t, 3);
  out[5] = (u32)__shfl_xor_sync(~0u, t + 0.5, 9);
  out[6] = __any_sync(~0u, t == 40);
  out[7] = __all_sync(~0u, t != 40);
  out[8] = __reduce_add_sync(~0u, t);
  // The halves of a warp meet separately, and then a half meets after the other has ended.
  if (t & 16) out[9] = __ballot_sync(0xffff0000, 1);
  else out[9] = __shfl_sync(0x0000ffff, t, 0);
  out[10] = __ldg(out + 1);
  out[11] = 0;
  if (t & 16) return;
  out[11] = __ballot_sync(~0u, 1);
  atomicAdd(sum, pow(2.0, 3.0));
  atomicAdd(small_sum, fabs(-0.25f));
}
