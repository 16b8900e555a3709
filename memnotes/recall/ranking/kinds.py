"""People ask by the kind ("which pets?") and tell by the name ("my dog"). This joins the two for everyday kinds."""

from __future__ import annotations

from functools import cache

from memnotes.text import words

_KINDS = """
pet animal: dog puppy cat kitten rabbit hamster parrot bird fish turtle snake lizard horse
family relative: mother father parent sister brother son daughter child wife husband grandmother grandma grandpa aunt
  uncle cousin niece nephew
child: son daughter baby toddler
parent: mother father
sibling: sister brother
partner spouse married relationship: wife husband girlfriend boyfriend wedding engaged single dating fiance
food eat meal dish recipe cook dinner: bake cake pasta pizza salad soup curry chicken rice bread dessert vegan
  vegetarian allergy
diet dietary: vegan vegetarian allergy gluten dairy lactose kosher halal keto
drink beverage: coffee tea beer wine juice cocktail
sport exercise workout fitness: run swim cycling gym yoga football soccer basketball tennis golf boxing ski surf climb
hobby activity pastime: paint draw read hike camp garden knit cook bake dance photography fishing chess pottery swim
instrument: piano guitar violin cello drums flute trumpet saxophone
music musician: song band album concert singer jazz rock classical
book: novel read author
movie: watch cinema
game: play console
art artwork: paint draw sculpture pottery sketch
job career profession occupation employer: work company hired engineer teacher nurse doctor developer manager
education degree: school university college study graduate
live address hometown: move home house apartment flat
travel trip vacation holiday visit: trip travel visit vacation holiday flight
country abroad: france germany italy spain portugal england uk ireland canada mexico brazil japan china india australia
city: london paris berlin rome madrid tokyo york chicago boston seattle francisco angeles toronto sydney
car vehicle: drive truck van motorbike toyota honda ford tesla bmw volkswagen
health medical illness injury: doctor hospital surgery diagnosed allergy pain hurt sick injured
medication medicine: prescribed dose pill tablet mg
language: speak english spanish french german italian chinese japanese python java javascript typescript rust
database db: postgres postgresql mysql sqlite mongodb mariadb redis
editor ide: vim neovim emacs vscode intellij
computer laptop os: macbook thinkpad linux windows macos ubuntu
phone: iphone android pixel
cost price budget spend: pay dollars euros cost price budget
deadline due: deadline due submit
buy purchase: buy purchase order
event: party festival conference concert fair workshop wedding competition
favorite prefer: love favorite prefer enjoy
"""


@cache
def _table() -> list[tuple[list[str], str]]:
    return [
        (kinds.split(), names)
        for line in _KINDS.replace("\n  ", " ").split("\n")
        for kinds, _, names in [line.partition(":")]
    ]


def instances_of(term: str) -> list[str]:
    """Terms for things of the kind that this term names."""
    found = (
        names
        for kinds, names in _table()
        if any(kind[:2] == term[:2] and words.stem(kind) == term for kind in kinds)
    )
    return [
        other
        for other in dict.fromkeys(words.stem(name) for names in found for name in names.split())
        if other != term
    ]
