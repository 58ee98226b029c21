# Compiler hints for the compiled loops. None of them changes a result.

cdef extern from *:
    """
    #if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && defined(__GLIBC__)
    #define PERCEPTC_KERNEL __attribute__((target_clones("avx512f", "avx2", "default"), flatten)) void
    #define PERCEPTC_VECTOR __attribute__((vector_size(32), aligned(4), may_alias))
    #define PERCEPTC_LANE(vectors, i) vectors[0][i]
    #define PERCEPTC_PREFETCH __builtin_prefetch
    #elif defined(__GNUC__)
    #define PERCEPTC_KERNEL __attribute__((flatten)) void
    #define PERCEPTC_VECTOR __attribute__((vector_size(16), aligned(4), may_alias))
    #define PERCEPTC_LANE(vectors, i) vectors[i / 4][i % 4]
    #define PERCEPTC_PREFETCH __builtin_prefetch
    #else
    #define PERCEPTC_KERNEL void
    #define PERCEPTC_VECTOR
    #define PERCEPTC_LANE(vectors, i) vectors[i]
    #define PERCEPTC_PREFETCH (void)
    #endif
    typedef float PERCEPTC_VECTOR perceptc_vector;
    enum { PERCEPTC_VECTORS = 32 / sizeof(perceptc_vector) };
    """
    # `void`, for a function that is built a second time for CPUs with AVX2.
    ctypedef void Kernel "PERCEPTC_KERNEL"

    # Floats that +, - and * act on side by side. VECTORS of them make LANES floats.
    ctypedef float Vector "perceptc_vector"
    enum: VECTORS "PERCEPTC_VECTORS"
    float lane "PERCEPTC_LANE"(const Vector* vectors, int i) noexcept nogil

    # Pointers to memory that no other argument reaches, so that loops over them become SIMD.
    ctypedef const float* Readings "const float *__restrict"
    ctypedef float* Floats "float *__restrict"
    ctypedef double* Doubles "double *__restrict"

    void prefetch "PERCEPTC_PREFETCH"(const void* address) noexcept nogil

cdef enum:
    LANES = 8
    LINE = 16  # Floats in a cache line.
