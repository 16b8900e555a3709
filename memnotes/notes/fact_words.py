"""Finding the clauses that state a fact, and telling them from a mere mention of its words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from memnotes.notes import clauses
from memnotes.notes.clauses import Span
from memnotes.text import words
from memnotes.text.dates import ADDED_DATE
from memnotes.text.vocabulary import FRAMING_WEIGHT, weight_of, weights_in

_APOSTROPHE = "[’']"
_SUBJECTS = frozenset(("i", "im", "ive", "you", "we", "user"))
_POSSESSIVES = frozenset(("my", "your", "our"))
_OTHER_SUBJECTS = frozenset(("he", "she", "it", "they", "this", "that", "his", "her", "their"))
# This many of a fact's words do not meet in one sentence by chance.
_UNMISTAKABLE = 3
# A long fact is still stated if one of this many words is missing.
_ONE_MISSING_IN = 6


class FactWords:
    """The words of one fact. Its `telling` terms leave out the everyday words."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._undated = ADDED_DATE.sub("", text)
        weights = _weights_of(self._undated)
        # Pure grammar, such as the German "ich", counts no more than an English stop word.
        self._grammar = {term for term, weight in weights.items() if weight < FRAMING_WEIGHT}
        if len(self._grammar) == len(weights):
            self._grammar = set()
        self._weights = {term: weights[term] for term in weights if term not in self._grammar}
        self.terms = frozenset(self._weights)
        self.telling = frozenset(term for term in self.terms if weights[term] == 1) or self.terms

    @property
    def is_specific(self) -> bool:
        """Say whether these words could give anything away, as "Thanks, sure" cannot."""
        return any(weight > FRAMING_WEIGHT for weight in self._weights.values())

    def stated_in(self, text: str, *, is_prose: bool = True) -> list[Span]:
        """Find the clauses that state this fact, in a text that need not be about it.

        A command is not prose, so the word before the fact's own does not say whose fact it is.
        """
        if self.telling.isdisjoint(words.terms(text)):
            return []
        found = []
        for sentence in clauses.clauses_by_sentence(text):
            stating = [span for span in sentence if self._is_stated_by(text, span, is_prose)]
            # A long fact may be spread over several clauses.
            if stating or self._is_unmistakable(text[sentence[0][0] : sentence[-1][1]]):
                found += self._covering(text, sentence, stating)
        return found

    def quoted_in(self, text: str) -> list[Span]:
        """Find the fact word for word, whatever its case, spacing and final full stop."""
        for wording in dict.fromkeys((self._text, self._undated)):
            quoted = r"\s+".join(map(re.escape, wording.rstrip(".!。 \n").split()))
            quoted = re.sub(_APOSTROPHE, _APOSTROPHE, quoted)
            pattern = rf"(?<!\w){quoted}(?!\w)"
            if quoted and (found := list(re.finditer(pattern, text, re.IGNORECASE))):
                return [match.span() for match in found]
        return []

    def source_in(self, text: str) -> list[Span]:
        """Find what this fact was taken from, in a turn that is known to be its source.

        The result is empty if the note and the turn have too few words in common to tell.
        """
        quoted = self.quoted_in(text)
        stated = [span for span in self.stated_in(text) if not clauses.overlap([span], quoted)]
        if quoted:
            return quoted + stated
        found = self._covering(text, clauses.clauses_in(text), stated)
        shared = self._shared(" ".join(text[start:end] for start, end in found))
        has_half = len(shared) >= len(self.terms) / 2
        has_half_of_telling = len(shared & self.telling) >= len(self.telling) / 2
        return found if has_half or has_half_of_telling else stated

    def is_echoed(self, text: str, *, nearby: bool) -> bool:
        """Say whether a text has much of this fact. `nearby`, one telling word is enough."""
        found = set(words.terms(text))
        shared = self.telling & found
        if nearby or not shared:
            return bool(shared)
        return len(shared) * 2 > len(self.telling) or bool(self._names and self._names <= found)

    def is_related(self, text: str) -> bool:
        """Say whether a text shares a name or two telling words with this fact."""
        shared = self.telling.intersection(words.terms(text))
        return len(shared) > 1 or bool(shared & self._names)

    @cached_property
    def _names(self) -> frozenset[str]:
        capitalised = [token for token in words.tokens(self._undated)[1:] if token[0].isupper()]
        return self.telling.intersection(words.terms(" ".join(capitalised)))

    @cached_property
    def _essential(self) -> frozenset[str]:
        """The terms without such words as "take" and "like", which a restatement may change."""
        essential = (term for term in self.terms if self._weights[term] > FRAMING_WEIGHT)
        return frozenset(essential) or self.terms

    @cached_property
    def _phrase(self) -> str:
        """The fact from its first term to its last, small words and all: "work at stripe"."""
        sequence = self._sequence(self._undated)
        places = [place for place, (word, _) in enumerate(sequence) if word in self.terms]
        return _joined(sequence[places[0] : places[-1] + 1] if places else sequence)

    def _shared(self, text: str) -> frozenset[str]:
        return self.terms.intersection(words.terms(text))

    def _is_unmistakable(self, text: str) -> bool:
        """Say whether a text has so many of the fact's words that their order does not matter."""
        missing = self._essential - self._shared(text)
        count = len(self._essential)
        return count >= _UNMISTAKABLE and len(missing) <= count // _ONE_MISSING_IN

    def _is_stated_by(self, text: str, span: Span, is_prose: bool) -> bool:
        """Judge one clause. For "I work at Stripe.", "since you work at Stripe" states the fact.

        "Bob works at Stripe" does not, and nor does "how do I work with Stripe webhooks?".
        """
        clause = text[span[0] : span[1]]
        shared = self._shared(clause)
        if shared.isdisjoint(self.telling) or len(shared) < min(2, len(self.terms)):
            return False
        if self._is_unmistakable(clause):
            return True
        sequence = self._sequence(clause)
        first = next((place for place, (word, _) in enumerate(sequence) if word in shared), 0)
        subject = _subject(sequence[:first])
        has_phrase = self._phrase in _joined(sequence[first:])
        if subject is None:
            return has_phrase and len(self.terms) > 1 and not is_prose
        if has_phrase and len(self.terms) > 1:
            return True
        if text[span[1] : span[1] + 1] in ("?", "？"):
            return False
        if has_phrase and subject:
            return True
        # What remains is a clause that says part of the fact, in its order, and nothing else.
        rest = list(dict.fromkeys(word for word, is_term in sequence[first:] if is_term))
        if rest != [term for term in self._weights if term in shared]:
            return False
        share = len(shared) / len(self.terms)
        return share > 2 / 3 or (share >= 1 / 2 and subject in _SUBJECTS)

    def _covering(self, text: str, spans: Sequence[Span], chosen: Iterable[Span]) -> list[Span]:
        """Add to the chosen clauses the fewest others that hold the rest of the fact's words."""
        shared = {span: self._shared(text[span[0] : span[1]]) for span in spans}
        result = list(chosen)
        missing = self.terms.difference(*(shared[span] for span in result))
        while shared:
            best = max(shared, key=lambda span: self._weight(shared[span] & missing))
            # Everyday words can choose the first clause, but are no reason to take another.
            if not shared[best] & missing & (self.telling if result else self.terms):
                break
            result.append(best)
            missing -= shared[best]
        return result

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(self._weights[term] for term in sorted(terms))

    def _sequence(self, text: str) -> list[tuple[str, bool]]:
        """List a text's terms and the small words between them, each with whether it is a term."""
        found = []
        for token in words.tokens(text):
            terms = words.word_terms(token)
            found += [(term, term not in self._grammar) for term in terms]
            if not terms:
                found.append((token.lower().partition("'")[0], False))
        return found


def _weights_of(fact: str) -> dict[str, float]:
    """Weigh a fact's terms as English, unless it has more small words of another language."""
    by_token = [words.word_terms(token) for token in words.tokens(fact)]
    english = {term: weight_of(term) for terms in by_token for term in terms}
    any_language = weights_in(fact)
    foreign_words = sum(weight != english.get(term) for term, weight in any_language.items())
    english_stop_words = by_token.count(())
    return english if english_stop_words >= foreign_words else any_language


def _joined(sequence: Iterable[tuple[str, bool]]) -> str:
    return f" {' '.join(word for word, _ in sequence)} "


def _subject(before: Sequence[tuple[str, bool]]) -> str | None:
    """Find whom a clause is about, from the words before the fact's own.

    The result is the pronoun if it may be the user, "" if there is no subject, and else None.
    """
    for word, is_term in reversed(before):
        if word in _SUBJECTS or word in _POSSESSIVES:
            return word
        if is_term or word in _OTHER_SUBJECTS:
            return None
    return ""
