// The host binds this texture to `pairs`: each sine, then its cosine.
__device__ float2 pairs[] = {PAIRS};
__constant__ cudaTextureObject_t pairs_texture;

__device__ void sincos1(float x, float *s, float *c) {
    float2 pair = tex1Dfetch<float2>(pairs_texture, slot(x));
    *s = pair.x;
    *c = pair.y;
}
