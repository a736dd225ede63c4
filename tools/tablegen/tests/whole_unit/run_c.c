// Calls `evaluate` of kernel.h for each case in the file `operands`, and writes the file `results`.
#include <stdio.h>

#include "kernel.h"

int main(void) {
    FILE *operands = fopen("operands", "rb"), *results = fopen("results", "wb");
    uint32_t in[3], out[RESULTS];
    while (fread(in, sizeof in, 1, operands) == 1) {
        evaluate(in, out, 0);
        fwrite(out, sizeof out, 1, results);
    }
    return fclose(results);
}
