import json
import re
from typing import get_args

from extensions.manifest import Manifest, Section
from extensions.permissions import FORMS, REGIONS
from switchboard.gate import OPEN_ROUTES
from tests.docs.pages import code_in, entries, rows, sections, whole


def section_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def default_of(field, is_in_optional):
    if field.is_required():
        return "" if is_in_optional else "Required"
    is_blank = field.default in (None, "", [], {}) or isinstance(field.default, Section)
    return "" if is_blank else f"`{json.dumps(field.default)}`"


def fields_of(model, prefix=""):
    found = {}
    for name, field in model.model_fields.items():
        path, inner = prefix + (field.alias or name), section_in(field.annotation)
        is_opened = inner and model is not Manifest
        found |= fields_of(inner, f"{path}.") if is_opened else {path: default_of(field, bool(prefix))}
    return found


def test_each_field_has_its_default():
    inner = {f"`{name}`": section_in(field.annotation) for name, field in Manifest.model_fields.items()}

    documented = {heading: entries(text, "Field") for heading, text in sections("reference/manifest").items()}

    assert documented == {
        heading: fields_of(model) for heading, model in {"": Manifest, **inner}.items() if model
    }


def test_permissions_and_regions():
    page = whole("reference/permissions")
    expected = set()
    for kind, (pattern, _) in FORMS.items():
        choices = pattern.split("|") if re.fullmatch(r"[a-z|-]+", pattern) else ["…"]
        expected |= {f"{kind}:{'…' if choice in REGIONS else choice}" for choice in choices}

    assert {re.sub(r"[A-Z][A-Z ]+", "…", each) for each in entries(page, "Permission")} == expected
    assert set(entries(page, "Region")) == set(REGIONS)


def test_the_routes_that_are_open_to_extensions():
    table = rows(whole("reference/permissions"), "Route")

    assert {
        route: tuple(code_in(needs)) for routes, needs in table for route in code_in(routes)
    } == OPEN_ROUTES
