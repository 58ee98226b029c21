from cython import p_void

from perceptc.model._memory import start as start

LINE: int
HALF_LINE: int

def prefetch(address: p_void) -> None: ...
