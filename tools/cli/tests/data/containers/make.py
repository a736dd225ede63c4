"""Writes the files in this folder with the libraries that users have. Run it here."""

import ml_dtypes
import numpy
from safetensors.numpy import save_file

x = numpy.array([[1, 2, 4, 8], [0.5, 0.25, -1, -2]], numpy.float32)
numpy.savez("two.npz", x=x, y=1 / x)
numpy.savez_compressed("one.npz", numpy.asfortranarray(x))
save_file({"x": x, "y": 1 / x, "layer.0:h": x.astype(ml_dtypes.bfloat16)}, "three.safetensors")
for name in ["bfloat16", "float8_e4m3fn", "float8_e5m2"]:
    numpy.save(name, x.astype(getattr(ml_dtypes, name)))
