"""A study's file, read without the guesses by which YAML would turn the label `no` into False."""

import re
from math import inf
from pathlib import Path
from typing import Any

import yaml

from dtree.data.readers.text import as_utf8
from dtree.errors import DtreeError
from dtree.mistakes import Mistake, Place

# Aliases can make a small file unfold without end.
MAX_VALUES = 250_000
ORDERED = (("datasets",), ("algorithms",), ("study", "datasets"), ("study", "algorithms"))
NOTHING = ("", "~", "null", "Null", "NULL")
WORDS = {"true": True, "yes": True, "false": False, "no": False, ".inf": inf, "infinity": inf}
LOOKALIKES = {
    "\t": "a tab, where YAML needs spaces",
    "\u00a0": "a no-break space, which YAML does not take for a space",
    "\u3000": "a full-width space, which YAML does not take for a space",
    "：": "a full-width colon, which YAML does not take for :",
    "，": "a full-width comma, which YAML does not take for ,",
}
NUMBERS = {int: r"[-+]?\d{1,30}", float: r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?"}


class StudyFile:
    """`content` has its datasets and algorithms in the file's order, and all other keys sorted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Place, int] = {}
        self._size = 0
        try:
            self._text = as_utf8(path.read_bytes(), None)[0].decode()
            # Parsing is slow, so a file that is plainly too long is refused before it.
            self._count(max(self._text.count(","), self._text.count("\n"), len(self._text) // 100))
            self._size = 0
            root = yaml.compose(self._text, yaml.SafeLoader)
            self.content = {} if root is None else self._value(root, ())
        except OSError as error:
            raise DtreeError(f"cannot read {path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark or error.problem_mark
            line = mark.line + 1 if mark else 1
            raise self._error(line, f"not valid YAML: {error.problem}") from None
        except (yaml.YAMLError, RecursionError):
            raise DtreeError(f"{path} is not a study in YAML") from None
        except Mistake as mistake:
            raise self.locate(mistake) from None
        except DtreeError:
            raise DtreeError(f"{path} is not text that dtree can read; save it as UTF-8") from None

    def locate(self, mistake: Mistake) -> DtreeError:
        """The mistake, with this file's name and the line that it is on."""
        place = mistake.place
        while place and place not in self._lines:
            place = place[:-1]
        if not place:
            return DtreeError(f"{self.path}: {mistake}")
        return self._error(self._lines[place], str(mistake))

    def _error(self, line: int, fault: str) -> DtreeError:
        # YAML often stumbles a line before or after a character that only looks right.
        near = list(enumerate(self._text.split("\n"), 1))[max(line - 2, 0) : line + 1]
        hints = (
            f" (line {number} has {name})"
            for number, text in near
            for character, name in LOOKALIKES.items()
            if character in text.partition("#")[0]
        )
        return DtreeError(f"{self.path}, line {line}: {fault}{next(hints, '')}")

    def _count(self, values: int) -> None:
        self._size += values
        if self._size > MAX_VALUES:
            raise Mistake((), f"the study holds more than {MAX_VALUES:,} values")

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._count(1 + len(node.value) // 20 + len(place) // 10)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, str(i))) for i, item in enumerate(node.value)]
        is_quoted = isinstance(node, yaml.ScalarNode) and node.style
        # Only an algorithm's settings are given types here: an estimator converts nothing.
        is_setting = "algorithms" in place[:2] and place[:1] != ("datasets",)
        return _typed(node.value) if is_setting and not is_quoted else node.value

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise Mistake(place, "a key must be plain text")
            inner = (*place, key.value)
            self._lines[inner] = key.start_mark.line + 1
            if key.value in own:
                raise Mistake(inner, "this key is given twice")
            content = self._value(value, inner)
            if key.value == "<<":
                for other in content if isinstance(content, list) else [content]:
                    if not isinstance(other, dict):
                        raise Mistake(inner, "only keys with values can be merged")
                    merged = other | merged
            elif content in NOTHING and not value.style:
                own[key.value] = None
            else:
                own[key.value] = content
        return merged | own if place in ORDERED else dict(sorted((merged | own).items()))


def _typed(text: str) -> Any:
    if text in (*NOTHING, "None"):
        return None
    for kind, pattern in NUMBERS.items():
        if re.fullmatch(pattern, text):
            return kind(text)
    return WORDS.get(text.lower(), text)
