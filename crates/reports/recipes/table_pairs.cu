// Each sine, then its cosine.
__device__ const float2 pairs[] = {PAIRS};

__device__ void sincos1(float x, float *s, float *c) {
    float2 pair = __ldg(&pairs[slot(x)]);
    *s = pair.x;
    *c = pair.y;
}
