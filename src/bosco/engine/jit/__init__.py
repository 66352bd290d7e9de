"""What Bosco adds to Numba: kernels and their steps, spans and structs, vectors, and the cache."""
