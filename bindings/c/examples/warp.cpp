// A simulator's step: one instruction, found by name, on the 32 lanes of a register, in place.
#include <array>
#include <cstdio>
#include <numeric>
#include <stdexcept>

#include "mufu.h"

using Register = std::array<float, 32>;

void execute(const char *instruction, Register &lanes) {
    const void *operands[] = {lanes.data(), nullptr, nullptr};
    void *results[] = {lanes.data(), nullptr};
    const mufu_op *op = mufu_find(instruction);
    if (mufu_op_element_size(op) != sizeof(float)) throw std::invalid_argument(instruction);
    if (int code = mufu_map(op, operands, results, lanes.size()))
        throw std::runtime_error(mufu_strerror(code));
}

int main() {
    Register lanes;
    std::iota(lanes.begin(), lanes.end(), 0.5f);
    execute("MUFU.LG2", lanes);
    std::printf("MUFU.LG2(0.5) = %.9g\n", lanes[0]);
}
