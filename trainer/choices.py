"""The named choices that training offers. Cheap to import, for the command line."""

from typing import Literal, get_args

Rule = Literal["averaged", "perceptron"]
RULES: tuple[Rule, ...] = get_args(Rule)
