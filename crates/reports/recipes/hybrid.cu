// Of four phases, the first BY_UNIT go to the unit and the others to the polynomial.
__device__ void sincos4(const float *x, float *s, float *c) {
    for (int i = 0; i < 4; i++) {
        if (i < BY_UNIT) __sincosf(x[i], &s[i], &c[i]);
        else sincos1(x[i], &s[i], &c[i]);
    }
}
