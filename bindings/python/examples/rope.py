"""How far `__sincosf` turns a rotary position embedding off its angle, at long context."""

import numpy as np

import mufu

HEAD_SIZE = 128
frequencies = (10_000.0 ** (-np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)).astype(np.float32)

print(" context  phase error (radians)  of which from rounding the angle to f32")
for context in (2**12, 2**15, 2**17, 2**20):
    positions = np.arange(context - 2048, context, dtype=np.float32)[:, np.newaxis]
    angles = mufu.ptx.mul_rn_f32(positions, frequencies)
    sin, cos = mufu.cuda.fast_sincosf(angles)
    exact = positions.astype(np.float64) * frequencies
    error = np.angle((cos + 1j * sin) * np.exp(-1j * exact))
    print(f"{context:8}  {np.abs(error).max():21.2e}  {np.abs(angles - exact).max():.2e}")
