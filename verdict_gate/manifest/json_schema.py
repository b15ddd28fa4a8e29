"""The manifest's JSON Schema, for editors. docs/manifest.schema.json is generated from it."""

import json
from typing import Any

from verdict_gate.manifest.keys import CHECKER_NAME, TOP_KEYS
from verdict_gate.manifest.values import table
from verdict_gate.tools.catalog import built_in_names

# These describe a key, and not its type, so they stay with the key when the type becomes a definition.
_ABOUT_THE_KEY = ("description", "default")


def render() -> str:
    definitions: dict[str, Any] = {}
    top = _with_references(table(TOP_KEYS).json_schema, definitions)
    definitions[CHECKER_NAME.json_schema["title"]]["examples"] = built_in_names()
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",  # This is the newest draft that TOML editors support.
        "$comment": "This file is generated from verdict_gate/manifest/keys.py by scripts/renew.",
        "title": "verdict-gate manifest",
        **top,
        "definitions": definitions,
    }
    return json.dumps(schema, indent=2) + "\n"


def _with_references(schema: Any, definitions: dict[str, Any]) -> Any:
    """Move each type that has a title into `definitions`, so that it is written only once."""
    if isinstance(schema, list):
        return [_with_references(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {name: _with_references(value, definitions) for name, value in schema.items()}
    if not isinstance(title := schema.get("title"), str):
        return schema
    about_the_key = {name: schema.pop(name) for name in _ABOUT_THE_KEY if name in schema}
    definitions[title] = schema
    reference = {"$ref": f"#/definitions/{title}"}
    # In this draft, anything that stands beside a reference is ignored.
    return about_the_key | {"allOf": [reference]} if about_the_key else reference
