"""The classic perceptron experiments. Run: python examples/classic_experiments.py"""

from perceptc import Perceptron, blobs


def separable(dimensions):
    """Where a line separates the classes, the rule finds one within Novikoff's bound."""
    X, y = blobs(200, noise=0.25, dimensions=dimensions, seed=1)
    return Perceptron("perceptron", epochs=1000).fit(X, y)


def noisy(batch_size=1, learning_rate=1.0, seed=0):
    """Where none does, it oscillates. Small steps over all the rows at once calm it."""
    X, y = blobs(200, noise=1, seed=seed)
    options = {"batch_size": batch_size, "learning_rate": learning_rate, "init": "random"}
    return Perceptron("perceptron", epochs=100, **options).fit(X, y)


def xor():
    """No line separates XOR."""
    return Perceptron("perceptron", epochs=1000).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def swing(clf):
    """How far the mistakes per epoch range over the last 20 epochs."""
    return max(clf.mistakes_[-20:]) - min(clf.mistakes_[-20:])


def main():
    for dimensions in 2, 5:
        clf = separable(dimensions)
        print(
            f"Separable in {dimensions} dimensions: converged in {clf.n_epochs_} epochs after "
            f"{sum(clf.mistakes_)} mistakes; Novikoff's bound is {clf.mistake_bound_:.0f}."
        )
    for batch_size, learning_rate in (1, 1.0), (10, 1.0), (200, 0.0005):
        clf = noisy(batch_size, learning_rate)
        print(
            f"Noisy, batches of {batch_size}, step {learning_rate}: mistakes per epoch end at "
            f"{clf.mistakes_[-1]} and swing by {swing(clf)}."
        )
    clf = xor()
    print(f"XOR: a mistake in each of {clf.n_epochs_} epochs; converged_ is {clf.converged_}.")


if __name__ == "__main__":
    main()
