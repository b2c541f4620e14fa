"""The places in a tool's arguments, at any depth, and what its schema says of each."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_agenttrace.expect.search import schema_fields

# Keys of objects. None stands for the items of a list.
Path = tuple[str | None, ...]
Schema = Mapping[str, Any]

# Definitions that refer to each other multiply. The places nearest the top are kept.
MOST_PLACES = 2_000


@dataclass
class Place:
    """`rules` merges the keywords of all the place's alternatives."""

    optional: bool = False
    choices: list[Any] = field(default_factory=list)
    rules: dict[str, Any] = field(default_factory=dict)


def places_in(root: Schema | None) -> dict[Path, Place]:
    places: dict[Path, Place] = {}
    waiting: deque[tuple[Path, Any, bool, frozenset[int]]] = deque([((), root, False, frozenset())])
    for _ in range(MOST_PLACES):
        if not waiting:
            break
        path, schema, optional, above = waiting.popleft()
        forms = [form for form in _forms(schema, root) if id(form) not in above]
        place = places.setdefault(path, Place())
        # Strict schemas require every argument, and spell "optional" as "may be null".
        place.optional |= optional or (path[-1:] != (None,) and any(map(_allows_null, forms)))
        place.choices += _choices(forms)
        required = [name for form in forms for name in _listed(form.get("required"))]
        above |= frozenset(map(id, forms))
        for form in forms:
            place.rules.update(form)
            for name, inner in schema_fields(form).items():
                waiting.append(((*path, name), inner, name not in required, above))
            if "items" in form:
                waiting.append(((*path, None), form["items"], False, above))
    del places[()]
    return places


def values_at(args: Any, path: Path) -> list[Any]:
    values = [args]
    for step in path:
        if step is None:
            values = [item for value in values for item in _listed(value)]
        else:
            values = [value[step] for value in values if isinstance(value, dict) and step in value]
    return values


def spelt(path: Path) -> str:
    """Such as `lines[].tax`."""
    return "".join("[]" if step is None else f".{step}" for step in path).removeprefix(".")


def _forms(schema: Any, root: Schema | None) -> Iterator[Schema]:
    """The schema, and all that it refers to or combines."""
    waiting, seen = deque([schema]), set()
    while waiting:
        form = waiting.popleft()
        if isinstance(form, Mapping) and id(form) not in seen:
            seen.add(id(form))
            yield form
            waiting.append(_referred_to(form.get("$ref"), root))
            for word in ("allOf", "anyOf", "oneOf"):
                waiting += _listed(form.get(word))


def _referred_to(reference: object, root: Any) -> Any:
    if not isinstance(reference, str) or not reference.startswith("#"):
        return None
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
        return resolver.lookup(reference).contents
    except (Unresolvable, AttributeError, TypeError, ValueError):
        return None  # assert_valid_args is where a broken schema is reported.


def _choices(forms: list[Schema]) -> list[Any]:
    constants = [form["const"] for form in forms if "const" in form]
    listed = [choice for form in forms for choice in _listed(form.get("enum"))]
    return [choice for choice in (*listed, *constants) if choice is not None]


def _allows_null(form: Schema) -> bool:
    kind = form.get("type")
    return "null" in (kind, *_listed(kind)) or form.get("nullable") is True


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []
