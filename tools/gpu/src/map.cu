// Needs OPERANDS, RESULTS and `evaluate(const unsigned *x, unsigned *y)`, which works on words.

extern "C" __global__ void map(unsigned *columns, unsigned rows) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x, x[OPERANDS], y[RESULTS];
    if (row >= rows) return;
    for (int i = 0; i < OPERANDS; i++) x[i] = columns[i * rows + row];
    evaluate(x, y);
    for (int r = 0; r < RESULTS; r++) columns[(OPERANDS + r) * rows + row] = y[r];
}
