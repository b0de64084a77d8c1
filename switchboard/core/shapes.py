"""Checks JSON against a pydantic model, and words what is wrong."""

from typing import Any

from pydantic import BaseModel, ValidationError

from switchboard.core.errors import Invalid


def problems_in(error: ValidationError) -> list[str]:
    """One line a problem, each led by its field's path, such as `tools[0].name`."""
    lines = []
    for problem in error.errors():
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        lines.append(f"{path.removeprefix('.')}: {message}" if path else message)
    return lines


def validated[Shape: BaseModel](shape: type[Shape], data: Any) -> Shape:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        raise Invalid("; ".join(problems_in(error)[:10])) from None
