"""How many threads the linear algebra gets."""

from threadpoolctl import threadpool_limits


def one_thread() -> threadpool_limits:
    """Our matrices are too small to gain from more, and NumPy's and SciPy's threads spin on each
    other while they wait. More cores help through more processes."""
    return threadpool_limits(1, "blas")
