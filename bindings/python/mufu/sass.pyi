from ._operation import Operation

sin: Operation
cos: Operation
rro_sin: Operation
rro_cos: Operation
