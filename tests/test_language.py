import pickle
from concurrent.futures import ThreadPoolExecutor
from string import Formatter
from threading import Barrier
from typing import get_args

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po
from pydantic import TypeAdapter

from dtree.language import (
    LOCALE,
    Language,
    Message,
    Translatable,
    catalogue_file,
    in_language,
    tr,
    translated,
)


def fields(message):
    return {part[1:] for part in Formatter().parse(message) if part[1] is not None}


@pytest.mark.parametrize("language", sorted({*get_args(Language)} - {"en"}))
def test_every_message_is_translated_with_its_fields(language):
    keywords = DEFAULT_KEYWORDS | {"tr": None, "Message": None}
    found = extract_from_dir(LOCALE.parent, keywords=keywords)
    with catalogue_file(language).open("rb") as file:
        entries = [each for each in read_po(file) if each.id]
    assert {(each.context, each.id) for each in entries} == {
        (context, message) for _, _, message, _, context in found
    }, "run: make messages"
    for each in entries:
        english, own = (each.id[0], *each.string) if each.pluralizable else (each.id, each.string)
        assert own, english
        assert not each.fuzzy, english
        assert fields(own) == fields(english), english


def test_each_thread_has_its_own_language():
    both_inside = Barrier(2)

    def say(language):
        with in_language(language):
            both_inside.wait(30)
            word = tr("accuracy")
            both_inside.wait(30)
            return word

    with ThreadPoolExecutor(2) as threads:
        assert [*threads.map(say, ["zh", "en"])] == ["准确率", "accuracy"]
    assert tr("accuracy") == "accuracy"


def test_a_saved_message_is_translated_and_the_users_words_in_it_are_not():
    reason = Message("it is the last column")
    message = Message("The target is {target}, because {reason}.", target="{cost}", reason=reason)
    adapter = TypeAdapter(list[Translatable])
    saved = adapter.dump_json([message, "accuracy"])
    loaded = pickle.loads(pickle.dumps(adapter.validate_json(saved)))
    assert loaded == ["The target is {cost}, because it is the last column.", "accuracy"]
    with in_language("zh"):
        assert [*map(translated, loaded)] == ["目标变量为“{cost}”，因为它是最后一列。", "accuracy"]
