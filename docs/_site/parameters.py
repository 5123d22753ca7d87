"""A Griffe extension. Parameters that share a docstring entry would get the first one's type."""

from typing import Any

import griffe


class OwnTypes(griffe.Extension):
    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        sections = func.docstring.parsed if func.docstring else []
        for section in sections:
            if section.kind is griffe.DocstringSectionKind.parameters:
                for entry in section.value:
                    if entry.name in func.parameters:
                        declared = func.parameters[entry.name]
                        entry.annotation, entry.value = declared.annotation, declared.default

    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        sections = cls.docstring.parsed if cls.docstring else []
        for section in sections:
            if section.kind is griffe.DocstringSectionKind.attributes:
                for entry in section.value:
                    entry.annotation = getattr(cls.members.get(entry.name), "annotation", None)
