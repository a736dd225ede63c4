"""Runs a compute shader on a CPU driver: `run_wgsl.py SHADER THREADS RESULT_BYTES`.

Binding 0 holds the file `operands`, and binding 1 is saved as the file `results`.
"""

import sys
from pathlib import Path

import wgpu

GROUP = 64


def main(shader: Path, threads: int, result_bytes: int) -> None:
    device = wgpu.gpu.request_adapter_sync(force_fallback_adapter=True).request_device_sync()
    storage = wgpu.BufferUsage.STORAGE
    operands = device.create_buffer_with_data(data=Path("operands").read_bytes(), usage=storage)
    results = device.create_buffer(size=result_bytes, usage=storage | wgpu.BufferUsage.COPY_SRC)

    module = device.create_shader_module(code=shader.read_text())
    pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
    entries = [{"binding": i, "resource": {"buffer": b}} for i, b in enumerate([operands, results])]
    bindings = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    compute.set_bind_group(0, bindings)
    compute.dispatch_workgroups(threads // GROUP)
    compute.end()
    device.queue.submit([encoder.finish()])
    Path("results").write_bytes(device.queue.read_buffer(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
