"""The one Jinja2 environment. Templates only print: the filters here know how C is spelt."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from perceptc.codegen import spelling


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("perceptc.firmware_templates", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        number=spelling.number,
        string=spelling.string,
        comment=spelling.comment,
        initialiser=spelling.initialiser,
        terms=spelling.terms,
        int_type=spelling.int_type,
    )
    return environment


def render(template: str, /, **values: object) -> str:
    """Render a template, given by its path under `firmware_templates`."""
    return _environment().get_template(template).render(values)
