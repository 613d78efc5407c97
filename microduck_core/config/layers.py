"""Settings built from layers, where each value remembers the layer that set it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec

from microduck_core.errors import InputError, shortened
from microduck_core.system.documents import Document

Positive = Annotated[float, msgspec.Meta(gt=0)]
NonNegative = Annotated[float, msgspec.Meta(ge=0)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A group of settings."""


SectionT = TypeVar("SectionT", bound=Section)


@dataclass(frozen=True)
class Layer:
    origin: str
    values: Document


@dataclass(frozen=True)
class Setting:
    """A value in force, and where it came from."""

    value: Any
    origin: str
    provenance: str | None = None


def leaves(schema: type[Section], layer: Layer, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a layer's values under dotted keys, refusing keys that the schema lacks."""
    types = {field.name: field.type for field in msgspec.structs.fields(schema)}
    for name, value in layer.values.items():
        key = f"{prefix}{name}"
        if name not in types:
            import difflib  # here, to keep it out of the robot's memory

            close = difflib.get_close_matches(str(name).lower(), types, n=1)
            hint = f"Did you mean '{prefix}{close[0]}'?" if close else f"Use {', '.join(types)}."
            raise InputError(f"{layer.origin}: unknown key '{shortened(key)}'. {hint}")
        kind = types[name]
        if isinstance(kind, type) and issubclass(kind, Section):
            if not isinstance(value, dict | None):
                names = ", ".join(kind.__struct_fields__)
                raise InputError(f"{layer.origin}: '{key}' is a section. Put {names} under it.")
            yield from leaves(kind, Layer(layer.origin, value or {}), f"{key}.")
            continue
        for number in value if isinstance(value, list) else [value]:
            if isinstance(number, float) and not math.isfinite(number):
                raise InputError(f"{layer.origin}: '{key}' holds {number}. Write a finite number.")
        yield key, _choice(kind, value, key, layer) if get_origin(kind) is Literal else value


def _choice(kind: object, value: object, key: str, layer: Layer) -> object:
    """A word from a list may be typed in any letter case."""
    choices = get_args(kind)
    if (word := value.strip().lower() if isinstance(value, str) else value) not in choices:
        listed = " or ".join(map(str, choices))
        raise InputError(f"{layer.origin}: '{key}' is {shortened(repr(value))}. Write {listed}.")
    return word


def merge(schema: type[SectionT], layers: Sequence[Layer]) -> tuple[SectionT, dict[str, Setting]]:
    """Lay each layer over the ones before it, and check the result against the schema."""
    settings = {
        key: Setting(value, layer.origin)
        for layer in layers
        for key, value in leaves(schema, layer)
    }
    merged = nested({key: setting.value for key, setting in settings.items()})
    try:
        return msgspec.convert(merged, schema), settings
    except msgspec.ValidationError as error:
        raise _explain(str(error), settings, layers[-1].origin) from error


def _explain(error: str, settings: dict[str, Setting], top_origin: str) -> InputError:
    problem, _, location = error.partition(" - at `$.")
    key = re.split(r"[\[`]", location)[0]
    if key in settings:
        found = settings[key]
        value = shortened(repr(found.value))
        return InputError(f"{found.origin}: '{key}' is {value}. {shortened(problem)}.")
    return InputError(f"{top_origin}: {f'in {key!r}: ' if key else ''}{problem}.")


def as_document(settings: dict[str, Setting]) -> Document:
    return {key: asdict(setting) for key, setting in settings.items()}


def nested(values: Mapping[str, Any]) -> Document:
    """Sections, from dotted keys."""
    document: Document = {}
    for key, value in values.items():
        *sections, name = key.split(".")
        section = document
        for part in sections:
            section = section.setdefault(part, {})
        section[name] = value
    return document


def describe(settings: dict[str, Setting]) -> str:
    """One line for each value, with its origin."""
    lines = []
    for key, setting in settings.items():
        note = ", ".join(filter(None, (setting.provenance, setting.origin)))
        lines.append(f"  {key} = {msgspec.json.encode(setting.value).decode()}  ({note})")
    return "\n".join(lines)
