from collections import defaultdict
class D(dict):
    def __missing__(s,k): return (2,10,0) if k.startswith("unrolled") else (5,25,0)
PRICES = defaultdict(D)
