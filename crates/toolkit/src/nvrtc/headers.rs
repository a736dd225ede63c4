//! Stand-ins for the host's headers, which files written for nvcc include and NVRTC does not have.
//! NVRTC already declares the functions in them.

const MATH: &str = "
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif
#ifndef M_PI
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401
#endif
";

const LIMITS: &str = "
#define FLT_MIN 1.17549435082228750797e-38f
#define FLT_MAX 3.40282346638528859812e+38f
#define FLT_EPSILON 1.1920928955078125e-7f
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_EPSILON 2.22044604925031308085e-16
";

const INTEGERS: &str = "
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t;
typedef long long int64_t; typedef unsigned long long uint64_t;
";

const DRIVER: &str = "
typedef struct alignas(64) CUtensorMap_st { unsigned long long opaque[16]; } CUtensorMap;
";

/// Each header's name, and its text.
pub(super) const STAND_INS: [(&str, &str); 13] = [
    ("math.h", MATH),
    ("cmath", MATH),
    ("cuda_runtime.h", MATH),
    ("cuda.h", DRIVER),
    ("float.h", LIMITS),
    ("cfloat", LIMITS),
    ("stdint.h", INTEGERS),
    ("cstdint", INTEGERS),
    ("stdio.h", ""),
    ("cstdio", ""),
    ("stdlib.h", ""),
    ("assert.h", ""),
    ("cassert", ""),
];
