"""How much an English word says about a topic, whatever the vault holds. A small vault cannot tell by itself."""

from __future__ import annotations

from functools import cache

from memnotes.text import words

# How people ask, as against what they ask about.
_FRAMING = """
actually advise anything anyway ask awesome based best btw bye cheers come consider continue cool describe discuss
everything explain fine get give go good great hello help hey hi hmm kind know like likely lol look make many may
mention need nice nope oh ok okay one perfect please proceed put recall recommend regard remember remind say see show
something sorry sort suggest sure take talk tell thank thanks thing think try type use want way well will yeah yep yes
"""
_COMMON = """
able add ago almost already always another answer around away back bad become begin believe better big bit black blue
brand break bring brown call care case cause change check choose close color continue convert cool cost current date
day decide difference different early easy end enough error every example face fact far feel find fine finish first
fix follow form free full gray great green group half hand happen happy hard head hear high hold home hour idea
include instead interest issue keep large last late later learn least leave left length less life line list
little live long longer lot love low main matter maybe mean meet mind minute model moment month move name near never
new next nice night number often old open order output part past people person place plan play point possible prefer
pretty price problem question quick read ready real reason recent recently red rest result right run second seem send
set share short shorter side simple since size small soon sound specific start state stay step still stop stuff
support system three time today together top total true turn two type understand update usual various version wait
week weight white whole word work world write wrong year yellow
"""
FRAMING_WEIGHT, COMMON_WEIGHT = 0.25, 0.6


@cache
def _weights() -> dict[str, float]:
    lists = ((_COMMON, COMMON_WEIGHT), (_FRAMING, FRAMING_WEIGHT))
    return {words.stem(word): weight for listed, weight in lists for word in listed.split()}


def weight_of(term: str) -> float:
    """1 for a telling term, and less for an everyday one."""
    return _weights().get(term, 1.0)


def is_foreign_function_word(term: str) -> bool:
    return term in _foreign_function_words()


@cache
def _foreign_function_words() -> frozenset[str]:
    from whoosh.lang.stopwords import stoplists

    return frozenset(
        words.terms(" ".join(word for listed in stoplists.values() for word in listed))
    )
