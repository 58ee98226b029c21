"""What scikit-learn asks of an estimator, without importing scikit-learn."""

import sys
from typing import Any, Self

from perceptc.errors import InputError


class Citizen:
    """A classifier whose parameters are those of its `__init__`, kept under their own names."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        import inspect

        return {name: each.default for name, each in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters by name. They are checked at the next fit."""
        known = self._defaults()
        if unknown := sorted(params.keys() - known):
            raise InputError(f"Invalid parameter {unknown[0]!r}. Choose from {', '.join(known)}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        values = ((k, repr(getattr(self, k)), repr(v)) for k, v in self._defaults().items())
        changed = ", ".join(
            f"{name}={value}" for name, value, default in values if value != default
        )
        return f"{type(self).__name__}({changed})"

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is already loaded."""
        utils = sys.modules["sklearn.utils"]
        return utils.Tags(
            estimator_type="classifier",
            target_tags=utils.TargetTags(required=True),
            classifier_tags=utils.ClassifierTags(),
            input_tags=utils.InputTags(allow_nan=True),
        )


class NotFittedError(InputError, AttributeError):
    """The estimator was used before `fit`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


def not_fitted(message: str) -> NotFittedError:
    """Return an error that is scikit-learn's of the same name too, if that is loaded."""
    bases = NotFittedError, like_sklearn("NotFittedError", AttributeError)
    error: NotFittedError = type("NotFittedError", bases, {})(message)
    return error


def like_sklearn(name: str, otherwise: type[Exception]) -> Any:
    """Return scikit-learn's error or warning class if it is loaded, since callers may catch it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)
