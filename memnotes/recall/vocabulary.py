"""How much an English word says about a topic, whatever the vault holds. A small vault cannot tell by itself."""

from __future__ import annotations

from functools import cache

from memnotes.index import words

# How people ask, as against what they ask about.
_FRAMING = """
please thanks thank ok okay hi hello hey yes yeah sure sorry tell explain describe give show help know think want need
like likely mention say ask talk discuss remember recall remind suggest recommend advise kind type sort thing way something
anything everything many get go make take use try look see come put consider regard based good best well may will one
continue proceed great cool nice fine perfect awesome cheers bye lol hmm oh yep nope
"""
_COMMON = """
able add ago almost already always another answer around away back bad become begin believe better big bit break bring
call care case cause change check choose close continue convert cool current day decide difference different early easy end
enough every example face fact far feel find fine finish first fix follow form free full great group half hand happen
happy hard head hear high hold home hour idea important include instead interest issue keep large last late later learn
least leave left less life line list little live long lot love low main matter maybe mean meet mind minute moment month
move name near never new next nice night number often old open order part past people person place plan play point
possible prefer pretty problem question quick read ready real reason recent recently rest result right run second seem send
set share short side simple since small soon sound specific start state stay step still stop stuff support system three
time today together top total true turn two understand update usual various wait week whole word work world write wrong year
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

    return frozenset(words.terms(" ".join(word for listed in stoplists.values() for word in listed)))
