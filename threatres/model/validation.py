"""Validates outside values against a pydantic model, and raises a Refusal that names what is wrong."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from threatres.model.errors import Refusal

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # The value stays out of the message: it may be a secret typed in the wrong place.
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ") for fault in error.errors()[:5])
        raise Refusal("; ".join(faults).replace("Value error, ", "")) from None
