"""Plans kernels and renders them as C."""
