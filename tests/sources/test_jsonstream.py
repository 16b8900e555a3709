import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.reading import read, turns

from memnotes.sources import source

TEXTS = st.lists(st.text('ab"\\{}[],: \né中😀', max_size=200).map("<{}>".format), min_size=1)


@given(TEXTS, st.integers(200, 400), st.sampled_from([None, 1]), st.booleans(), st.booleans())
def test_json_reads_the_same_wherever_a_chunk_ends(texts, size, indent, is_wrapped, is_ascii):
    messages = [{"role": "user", "content": text, "score": 1.5e10} for text in texts]
    value = {"messages": messages, "id": 1234567} if is_wrapped else messages
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "CHUNK_BYTES", size)
        (found,) = read(json.dumps(value, indent=indent, ensure_ascii=is_ascii))
    assert turns(found) == [("user", text) for text in texts]
    assert found.id == ("1234567" if is_wrapped else None)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (r'"content": "cut \ud83d\u4e2d"', "cut \ufffd中"),
        (r'"content": "\ude00 cut"', "\ufffd cut"),
        ('"content": "a\tb\nc"', "a\tb\nc"),
        ('"content": "Hi", "score": NaN', "Hi"),
        ('"content": "Hi", "seed": 18446744073709551615', "Hi"),
    ],
)
def test_json_that_strict_parsers_refuse_is_read(fields, text):
    (found,) = read(f'[{{"role": "user", {fields}}}]')
    assert turns(found) == [("user", text)]
