// Runs kernel.cl on a CPU driver: `run_opencl THREADS RESULT_BYTES`.
// The kernel's first argument holds the file `operands`, and its second is saved as `results`.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cl_int status, const char *step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s: OpenCL status %d; ./test.sh installs a CPU driver\n", step, status);
    exit(1);
}

static cl_device_id cpu(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device;
    check(clGetPlatformIDs(16, platforms, &count), "finding a platform");
    cl_int status = CL_DEVICE_NOT_FOUND;
    for (cl_uint i = 0; i < count && status != CL_SUCCESS; i++)
        status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    check(status, "finding a CPU");
    return device;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const size_t threads = strtoul(argv[1], NULL, 10), result_bytes = strtoul(argv[2], NULL, 10);
    const size_t operand_bytes = threads * 3 * sizeof(cl_uint), group = 1;
    void *operands = malloc(operand_bytes), *results = malloc(result_bytes);
    if (fread(operands, operand_bytes, 1, fopen("operands", "rb")) != 1) return 2;

    cl_int status;
    const cl_device_id device = cpu();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    const char *source = "#include \"kernel.cl\"";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    status = clBuildProgram(program, 1, &device, "-I . -cl-std=CL1.2 -cl-fast-relaxed-math -Werror", NULL, NULL);
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    check(status, log);

    cl_kernel run = clCreateKernel(program, "run", &status);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, operand_bytes, operands, &status);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, result_bytes, NULL, &status);
    check(clSetKernelArg(run, 0, sizeof in, &in), "passing the operands");
    check(clSetKernelArg(run, 1, sizeof out, &out), "passing the results");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(clEnqueueNDRangeKernel(queue, run, 1, NULL, &threads, &group, 0, NULL, NULL), "launching");
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, result_bytes, results, 0, NULL, NULL), "reading");

    FILE *file = fopen("results", "wb");
    return fwrite(results, result_bytes, 1, file) != 1 || fclose(file) != 0;
}
