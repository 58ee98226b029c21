"""python -m benchmarks.inference"""

from benchmarks.inference.measure import both_levels, exported, fastest
from benchmarks.inference.peers import float_loop
from benchmarks.inference.subjects import subject


def main() -> None:
    cancer = subject("breast_cancer")
    loop = fastest(both_levels(cancer, "cortex-m0", float_loop(cancer)))
    print(f"## The default header of {cancer.title}, on the Cortex-M0\n")
    print("| Code | Instructions | Worst | Flash | Times fewer | Target |")
    print("|---|--:|--:|--:|--:|--:|")
    print(f"| {loop.name} | {loop.mean:,.0f} | {loop.worst:,} | {loop.flash:,} | | |")
    for target in (None, "microbit"):
        ours = fastest(both_levels(cancer, "cortex-m0", exported(cancer, target)))
        name = f"`export{f' --target {target}' if target else ''}`"
        figures = f"{ours.mean:,.0f} | {ours.worst:,} | {ours.flash:,}"
        print(f"| {name} | {figures} | {loop.mean / ours.mean:.1f}x | 6x |")


main()
