"""How much a word says about a topic, whatever the vault holds. A small vault cannot tell."""

from __future__ import annotations

import re
from functools import cache

from memnotes.text import languages, words

# How people ask, as against what they ask about.
_FRAMING = """
actually advise anything anyway ask awesome based best btw bye cheers come consider continue cool
describe discuss everything explain fine get give go good great hello help hey hi hmm kind know like
likely lol look make many may mention need nice nope oh ok okay one perfect please proceed put
recall recommend regard remember remind say see show something sorry sort suggest sure take talk
tell thank thanks thing think try type use want way well will yeah yep yes
"""
_COMMON = """
able add ago almost already always another answer around away back bad become begin believe better
big bit black blue brand break bring brown call care case cause change check choose close color
continue convert cool cost current date day decide difference different early easy end enough error
every example face fact far feel find fine finish first fix follow form free full gray great green
group half hand happen happy hard head hear high hold home hour idea include instead interest issue
keep large last late later learn least leave left length less life line list little live long longer
lot love low main matter maybe mean meet mind minute model moment month move name near never new
next nice night number often old open order output part past people person place plan play point
possible prefer pretty price problem question quick read ready real reason recent recently red rest
result right run second seem send set share short shorter side simple since size small soon sound
specific start state stay step still stop stuff support system three time today together top total
true turn two type understand update usual various version wait week weight white whole word work
world write wrong year yellow
"""
GRAMMAR_WEIGHT, FRAMING_WEIGHT, COMMON_WEIGHT = 0.0, 0.25, 0.6
_GROUP_WEIGHTS = {
    languages.EVERYDAY: COMMON_WEIGHT,
    languages.STOP: FRAMING_WEIGHT,
    languages.GRAMMAR: GRAMMAR_WEIGHT,
}
_COMMONEST_ZIPF = 6.0
_LONGEST_UNSPACED_WORD = 6
_WORD_EDGE_WEIGHT = 0.1


def weight_of(term: str) -> float:
    """Return 1 for a term that names a topic, and less for an everyday English one."""
    return _english_weights().get(term, 1.0)


def weights_in(text: str) -> dict[str, float]:
    """Weigh the terms of a text's words, in any language. Words of pure grammar weigh 0."""
    tokens = words.tokens(text)
    codes = languages.languages_of(" ".join(tokens))
    weights: dict[str, float] = {}
    for token in tokens:
        if words.is_unspaced(token):
            weights.update(_unspaced_weights(token))
            continue
        weights.update((term, weight_of(term)) for term in words.word_terms(token))
        if codes or not token.isascii():
            # The parts of "peux-tu" and "l'hôtel" are words of their own.
            for part in filter(None, re.split("['-]", token)):
                weight = _foreign_weight(part, codes or _by_script(part))
                weights.update((term, weight) for term in words.word_terms(part) if term in weights)
    return weights


def english_rarity(term: str) -> float:
    """Return 0 for the commonest English stems, rising to 1 for a term that is not listed."""
    if term.isdigit() and len(term) < 3:
        return 0.0
    below_commonest = max(0.0, _COMMONEST_ZIPF - languages.english_zipf(term))
    return below_commonest / (_COMMONEST_ZIPF - languages.UNLISTED_ZIPF)


@cache
def _english_weights() -> dict[str, float]:
    lists = ((_COMMON, COMMON_WEIGHT), (_FRAMING, FRAMING_WEIGHT))
    return {words.stem(word): weight for listed, weight in lists for word in listed.split()}


def _by_script(token: str) -> list[str]:
    """Guess the language of a lone word in another alphabet."""
    language = words.script_language(token)
    return [language] if language else []


def _foreign_weight(word: str, codes: list[str]) -> float:
    """Weigh a word by the commonest of the languages' groups that holds it."""
    held = (
        weight
        for name, weight in _GROUP_WEIGHTS.items()
        for code in codes
        if word.casefold() in languages.group(code, name)
    )
    weight = min(held, default=1.0)
    if weight == 1 and any(languages.is_form_of_stop_word(word, code) for code in codes):
        return COMMON_WEIGHT
    return weight


def _unspaced_weights(run: str) -> dict[str, float]:
    """Weigh the pairs of characters in a run, and the characters that stand between grammar."""
    pairs = words.word_terms(run)
    if run[0] >= "\uac00":
        # A Korean word starts with its meaning, and goes on with endings.
        return dict.fromkeys(pairs, _WORD_EDGE_WEIGHT) | {pairs[0]: _foreign_weight(run, ["ko"])}
    code = "th" if run[0] < "\u3000" else "zh"
    if re.search("[\u3041-\u30ff]", run):
        code = "ja"
    grammar = _grammar_positions(run, code)
    everyday = {start for start, pair in enumerate(pairs) if _foreign_weight(pair, [code]) < 1}
    weights = {}
    for start, pair in enumerate(pairs):
        in_grammar = len(grammar & {start, start + 1})
        if in_grammar == len(pair):
            weights[pair] = GRAMMAR_WEIGHT
        elif in_grammar or (start not in everyday and everyday & {start - 1, start + 1}):
            weights[pair] = _WORD_EDGE_WEIGHT
        else:
            weights[pair] = _foreign_weight(pair, [code])
    characters = words.extra_terms(run)
    content = set(range(len(run))) - grammar
    for place in sorted(content):
        if run[place] in characters and content.isdisjoint([place - 1, place + 1]):
            weights[run[place]] = _foreign_weight(run[place], [code])
    return weights


def _grammar_positions(run: str, code: str) -> set[int]:
    """Find the characters that are in stop words, or are hiragana, as Japanese endings are."""
    positions: set[int] = set()
    stop_words = languages.group(code, languages.GRAMMAR) | languages.group(code, languages.STOP)
    for start in range(len(run)):
        for end in range(start + 1, min(len(run), start + _LONGEST_UNSPACED_WORD) + 1):
            if run[start:end] in stop_words:
                positions.update(range(start, end))
    # A stop word of one character is often half of another word.
    for start in range(len(run) - 1):
        if run[start : start + 2] in languages.group(code, languages.EVERYDAY):
            positions -= {start, start + 1}
    return positions | {found.start() for found in re.finditer("[\u3041-\u309f]", run)}
