"""Reduce a statement to the concepts that it is made of, so that two wordings can be compared."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from memnotes.remember.extract.rules import nouns
from memnotes.remember.extract.rules.verbs import BASE_OF
from memnotes.remember.extract.rules.words import FUNCTION_WORDS, tokens, wordset
from memnotes.text.periods import NUMBERS
from memnotes.text.words import snowball

# The first word of each group stands for the rest.
_SYNONYMS = """
    like love enjoy adore fan; prefer preference preferred; favourite favorite fave; manager boss supervisor;
    mother mum mom; father dad; child kid children kids; flat apartment; phone mobile smartphone cellphone;
    database db; repo repository; production prod; postgres postgresql; kubernetes k8s; app application;
    javascript js; typescript ts; docs documentation doc; answer reply respond response; allergy allergic;
    colour color; short brief concise; bike bicycle; film movie; doctor gp; university uni; config configuration;
    afraid scared terrified fear frightened; start begin; require need; dependency deps; infrastructure infra;
    minute min mins; hour hr hrs; second sec secs; year yr yrs; kg kilo kilos kilogram kilograms; dose dosage;
    maximum max; name named called call; auth authentication; developer dev; neovim nvim;
    vegetarian veggie; coeliac celiac; diabetes diabetic; asthma asthmatic; dyslexia dyslexic; licence license;
    learn study; birthday bday; yearly annual;
    store keep kept; fluent fluently; hate dislike detest loathe; teach teacher; emoji emojis;
    play player; smoke smoker; run runner; swim swimmer; use user; work worker; drink drinker; own owner; cycle cyclist
"""
_REWORDINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        r"^(?:as|like) i (?:said|mentioned|told you)(?: before| earlier)?\b": "",
        r"\b(?:by trade|by profession|for a living|as you know|so you know|by the way|for the record|as i said)\b": "",
        r"^(?:just )?(?:a )?reminder(?: that)?\b": "",
        r"^(?:please )?(?:remember|note|do not forget)(?: that)? ": "",
        r"\b(?:from now on|going forward|in (?:the )?future|at all times|make sure (?:to|you))\b": "always",
        r"\b(?:these days|nowadays|at the moment|at present)\b": "now",
        r"\b(?:work|works) as (?=an? )": "is ",
        r"\ban? professional (?=\w+$)": "a ",
        r"\b(?:have|has) been (?=\w+ing\b)": "am ",
        r"^(.+) is (?:something|what|where) ((?:i|we) \w+)$": r"\2 \1",
        r"^(\w+) (?:scares?|terrif(?:y|ies)|frightens?) me$": r"i am afraid of \1",
        r"^(my \w+) and i live together$": r"i live with \1",
        r"^(\w+) is my (?:wife|husband|spouse)$": r"my spouse is \1",
        r"^my (?:wife|husband|spouse)(?: is called| is named|'s name is) (?=\w+$)": "my spouse is ",
        r"^i was born in (?=\d{4}$)": "my birth year is ",
        r"^i was born on (?=\w+ (?:of )?\w+$)": "my birthday is ",
        r"(?<=^i )am an? (\w+) (?:lover|fan|enthusiast)$": r"like \1",
        r"(?<=^i )am not (?:keen on|fond of|into)\b": "hate",
        r"(?<=^i )am (?:really |big )?(?:keen on|fond of|into)\b": "like",
        r"(?<=^i )(?:follow|eat|am on) an? (vegan|vegetarian|pescatarian|keto) diet$": r"am \1",
        r"(?<=^i )(?:suffer from|hold(?= an? ))": "have",
        r"(?<=^i )am an? (?!phd|grad|mature|new|good|bad|\w+time)(\w+) student$": r"study \1",
        r"\bmy own\b": "my",
        r"\bdo not know how to\b": "can not",
        r"^my height is |^i am (?=\d.* tall$)": "i am tall ",
        r"\bemail address\b": "email",
        r"(?<=not )own(?= an? )": "have",
        r"^i avoid (?=(?:meat|beef|pork|fish|dairy|gluten|sugar|eggs|nuts)$)": "i do not eat ",
        r"\b(?:take|taking|get|catch) the (\w+) to work\b": r"commute by \1",
        r"\bdriv(?:e|ing) to work\b": "commute by car",
        r"\b(?:cycle|cycling|bike) to work\b": "commute by bike",
        r"\bwalk(?:ing)? to work\b": "commute by foot",
        r"^my (?:job|profession|occupation) is ": "i am ",
        r"\b(?:am|is|are) (?:based|located|living)(?= in\b)|\bresides?(?= in\b)": "live",
        r"^(?:my )?home is (?:in )?": "i live in ",
        r"\b(?:am|is|are) (?:employed (?:by|at)|working (?:at|for))\b|\bworks? for\b|(?<=^my )employer is": "work at",
        r"\b(?:have|has) got\b|(?<=^i )own(?= an? | \d)": "have",
        r"\b(?:can not stand|do not like|am not a fan of)\b": "hate",
        r"\b(?:am|is) an? (?:big |huge )?fan of\b": "like",
        r"^(?:you can |please )?call me\b|^i go by\b|^i am called\b": "my name is",
        r"^i report to\b": "my manager is",
        r"\b(?:every|each|per|once a|a) day\b|\bdaily\b": "daily",
        r"\b(?:every|each) night\b": "nightly",
        r"\b(?:every|each|per|once a|a) (week|month|year)\b(?! ago| old)": r"\1ly",
        r"\b(?:every|each) (\w+day|morning|evening|weekend)\b": r"on \1s",
        r" years? old\b": "",
        r"\bpull requests?\b": "pr",
        r"\bvs code\b|\bvisual studio code\b": "vscode",
        r"(?<=^i )(?:come|am originally) from\b": "am from",
        r"(?<=^i am from )(.+) originally$": r"\1",
        r"\bstarts? at(?= \d)": "is at",
        r"\bam an? (native |fluent )?(\w+) speaker\b": r"speak \1\2",
        r"(?<=is |to )main$": "mainline",
        r"\b(full|part) time\b": r"\1time",
        r"\bgo (?=(?:runn|swimm|climb|cycl|hik|ski|fish|sail|surf)ing\b)|\bcan (?=speak|play)": "",
        r"\bam a non (?=smoker|drinker)": "do not ",
        r"^(?:our|my|the) team (?=uses|works|deploys|prefers|runs)": "we ",
        r"^we (?:wrote|built) (?=.* (?:in|with) )": "we write ",
        r"\bevery (?:2 weeks|other week)\b": "fortnightly",
        r"\b(?:from home|wfh|(?:fully )?remote(?:ly)?)\b": "remotely",
        r"(?<=work )(?:from|in|at) the office\b": "onsite",
        r"\b(?:was raised|was brought up|grew up)\b": "grow up",
        r"\bget up\b": "wake up",
        r"\b(?:go|goes) out(?= on | at )": "happen",
        r"(?<=^i )bike\b": "cycle",
        r"(?<= in )all |(?<= for )all ": "",
        r"'s (?=\w+(?:ed|en) (?:in|on|with|by|at)\b|an? |in |on |at )": " is ",
        r"^(?:always |please )?avoid (?:using )?": "do not use ",
        r"\b(?:gone|went) back to\b": "switched to",
        r"\bgithub actions\b": "gha",
        r"\bv(?=\d+\.\d)": "",
        r"\b(?:am|are) using\b": "use",
        r"\btime zone\b": "timezone",
        r"\bany more\b": "anymore",
        r"\bcolou?r ?blind\b": "colour blind",
        r"\bstand up\b": "standup",
        r"(?<=\d):00(?!\d)|(?<![\d.:])0(?=\d:)": "",
        r"(?<=\d)(?=(?:mg|kg|km|gb|mb|ms|am|pm|lbs|cm|mcg|ml)\b)": " ",
        r"(?<=\d )am\b": "a.m",
        r"(?<=\d)(?:st|nd|rd|th)\b": "",
    }.items()
]
_MEANINGFUL = wordset("""
    before after under over above below without until since only or if unless more most all some few can must may
    might should would will could sometimes rarely often seldom off against between than he she they his her their
    like
""")
_WEIGHTLESS = (FUNCTION_WORDS - _MEANINGFUL) | wordset(
    "please btw fyi yes yeah ok okay again indeed"
)
_SYMBOLS = {
    "$": " dollar ",
    "€": " euro ",
    "£": " pound ",
    "%": " percent ",
    "&": " ",
    "’": "'",
    "—": " , ",
}
_SYMBOL_TABLE = str.maketrans(_SYMBOLS | {"<": " under ", ">": " over ", "=": " is "})
_PAUSE = re.compile(r"[,;:!.](?<!\b[dm]r\.)(?<!\b[sm][ts]\.)(?<!mrs\.)(?:\s+|$)| - ")
_NAME = re.compile(
    r"(?:(?<![.!?] )|(?<=[DM]r\. ))(?<!^)\b(?!I\b)\w*[A-Z][\w']*(?:[./]\w+)*|^\w+[A-Z]\w*"
)
_LEAD_IN = wordset(
    "actually update correction so well oh ok okay btw fyi also and but yes no news sorry hey remember"
)
_FREQUENCIES = wordset("hourly nightly weekly monthly quarterly yearly")


class Wording(NamedTuple):
    """A statement in plain lower-case words. `names` are the concepts that were written with a capital."""

    clauses: tuple[str, ...]
    words: tuple[str, ...]
    concepts: frozenset[str]
    names: frozenset[str]
    uncapitalised: bool


def wording(text: str) -> Wording:
    lowered = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.lower()).translate(_SYMBOL_TABLE)
    lowered = re.sub(r"(?<![\w.])-(?=\d)", "minus ", lowered)
    parts = (
        [str(NUMBERS.get(word, word)) for word in tokens(part)] for part in _PAUSE.split(lowered)
    )
    clauses = tuple(_reworded(" ".join(part)) for part in parts if not _LEAD_IN.issuperset(part))
    words = tuple(" ".join(clauses).split())
    names = concepts(" ".join(_NAME.findall(text)).lower())
    return Wording(clauses, words, concepts(" ".join(words)), names, uncapitalised=text.islower())


def concepts(phrase: str) -> frozenset[str]:
    return frozenset(concept(word) for word in phrase.split() if has_weight(word))


def has_weight(word: str) -> bool:
    return word not in _WEIGHTLESS


@lru_cache(maxsize=50_000)
def concept(word: str) -> str:
    """One form for a word, its inflections and its close synonyms."""
    stem = _stem(word)
    return _canonical().get(stem, stem)


@lru_cache(maxsize=1)
def _canonical() -> dict[str, str]:
    return {
        _stem(word): _stem(group.split()[0])
        for group in _SYNONYMS.split(";")
        for word in group.split()
    }


def _stem(word: str) -> str:
    word = word.removesuffix("'s")
    if word in nouns.DAYS:
        return word.removesuffix("s")
    word = word if word in ("left", "born") else BASE_OF.get(word, word)
    if not word.isascii() or not word.isalpha() or word in nouns.CALENDAR or word in _FREQUENCIES:
        return word
    return snowball(word)


def synonyms(idea: str) -> frozenset[str]:
    """The words that `concept` treats as this one."""
    return _synonyms().get(idea, frozenset())


@lru_cache(maxsize=1)
def _synonyms() -> dict[str, frozenset[str]]:
    return {concept(group.split()[0]): wordset(group) for group in _SYNONYMS.split(";")}


def _reworded(clause: str) -> str:
    for pattern, plain in _REWORDINGS:
        clause = pattern.sub(plain, clause)
    return " ".join(clause.split())
