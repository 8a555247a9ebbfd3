"""The language of pages, figures and the terminal's summary, from gettext catalogues.

It is set for a block of code on one thread, since jobs in other languages may share the process.
A message is a format string with named fields. `make messages` brings the catalogues up to date.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import Annotated, Literal, Self, SupportsInt, cast

from pydantic import JsonValue, PlainSerializer, PlainValidator

Language = Literal["en", "zh"]
LOCALE = Path(__file__).parent / "locale"
# For HTML and Word, which choose glyphs and line breaks by it.
TAGS: dict[Language, str] = {"en": "en", "zh": "zh-CN"}

_language: ContextVar[Language] = ContextVar("language", default="en")
current_language = _language.get


@contextmanager
def in_language(language: Language) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


def catalogue_file(language: Language) -> Path:
    return LOCALE / language / "LC_MESSAGES" / "messages.po"


@cache
def _catalogue(language: Language) -> NullTranslations:
    """Compiled in memory, so that no file can be stale."""
    if language == "en":
        return NullTranslations()
    from babel.messages import mofile, pofile

    with catalogue_file(language).open("rb") as file:
        mofile.write_mo(compiled := BytesIO(), pofile.read_po(file), use_fuzzy=False)
    return GNUTranslations(BytesIO(compiled.getvalue()))


def tr(message: str, /, **values: object) -> str:
    """The message in the current language, with its fields filled in."""
    text = _catalogue(_language.get()).gettext(message)
    return text.format_map(values) if values else text


def pgettext(context: str, message: str, /, **values: object) -> str:
    """For a message whose words alone do not say what it means."""
    return _catalogue(_language.get()).pgettext(context, message).format_map(values)


def ngettext(singular: str, plural: str, n: int) -> str:
    return _catalogue(_language.get()).ngettext(singular, plural, n).format(n=n)


def N_(message: str) -> str:
    """Marks a constant for the catalogue. `tr` translates it where it is used."""
    return message


def sentences(parts: Iterable[str]) -> str:
    """Chinese has no space between them."""
    pattern = pgettext("two sentences", "{first} {second}", first="{}", second="{}")
    return reduce(pattern.format, [*filter(None, parts)] or [""])


class Message(str):
    """English text that is saved before the reader's language is known, and `translated` later."""

    template: str
    values: dict[str, str | int]

    def __new__(cls, template: str, /, **values: str | SupportsInt) -> Self:
        plain = {key: each if isinstance(each, str) else int(each) for key, each in values.items()}
        message = super().__new__(cls, template.format_map(plain))
        message.template, message.values = template, plain
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, str | int]]:
        return (self.template,), self.values


def translated(text: str) -> str:
    """Any text but a `Message` is the user's, and stays as it is."""
    if not isinstance(text, Message):
        return text
    values = text.values.items()
    return tr(text.template, **{k: translated(v) if isinstance(v, str) else v for k, v in values})


def first_of(shown: Sequence[str], total: int) -> str:
    """The start of a list, for a `Message`."""
    names = ", ".join(shown)
    if total == len(shown):
        return names
    return Message("{names} and {n:,} more", names=names, n=total - len(shown))


def _to_json(text: str | int) -> JsonValue:
    if not isinstance(text, Message):
        return text
    return {"template": text.template, **{key: _to_json(v) for key, v in text.values.items()}}


def _from_json(saved: object) -> object:
    if not isinstance(saved, dict):
        return saved
    values = {key: cast("str | int", _from_json(each)) for key, each in saved.items()}
    return Message(str(values.pop("template")), **values)


# Text that keeps what `translated` needs, when pydantic saves and loads it.
Translatable = Annotated[str, PlainValidator(_from_json), PlainSerializer(_to_json)]
