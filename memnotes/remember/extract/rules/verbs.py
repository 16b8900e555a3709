"""Broad classes of verbs, and their forms."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules.words import AUXILIARIES, wordset

_IRREGULAR_FORMS = """
    be:was,were,been become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught choose:chose,chosen come:came do:did,done draw:drew,drawn drink:drank drive:drove,driven eat:ate,eaten
    fall:fell,fallen feel:felt find:found fly:flew,flown forget:forgot,forgotten get:got,gotten give:gave,given
    go:went,gone grow:grew,grown have:had hear:heard hold:held keep:kept know:knew,known lead:led learn:learnt
    leave:left lose:lost make:made mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said see:saw,seen
    sell:sold send:sent sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent swim:swam take:took,taken
    teach:taught tear:tore,torn tell:told think:thought throw:threw,thrown understand:understood wake:woke wear:wore
    win:won write:wrote,written rewrite:rewrote,rewritten lay:laid shoot:shot stick:stuck bear:born quit:quit
"""
BASE_OF = {
    form: base
    for base, forms in re.findall(r"(\w+):(\S+)", _IRREGULAR_FORMS)
    for form in forms.split(",")
}


def is_past(word: str) -> bool:
    return (
        word in BASE_OF
        or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed"))
        or word == "agreed"
    )


def is_progressive(word: str) -> bool:
    return word.endswith("ing") and not word.endswith(
        ("thing", "morning", "evening", "spring", "staging")
    )


def third_person(verbs: frozenset[str]) -> frozenset[str]:
    return frozenset(
        re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh|o)$", r"\1e", v)) + "s" for v in verbs
    )


COMMANDS = wordset("""
    add address adjust advise analyse analyze answer apply ask assume avoid be break bring build calculate call change
    check choose cite clean come commit compare compose continue convert copy correct create cut debug default define
    delete describe design do double draft draw drop edit end ensure estimate expand explain express extract figure
    fill find finish fix flag follow forget format generate get give go guide help highlight ignore implement improve
    include indent insert install keep label lay lead leave let limit link list look make mark mention merge move name
    offer omit open optimise optimize outline pick plan point polish prefer prefix prepare present print proofread
    propose provide push put quote rank read recommend redo refactor refer remind remove rename rephrase replace reply
    respond return revert review reword rewrite round run say send set share shorten show sign simplify sketch skip
    solve sort speak spell store split start state stick stop suggest summarise summarize swap switch tailor take
    talk teach tell test translate treat try turn undo update use verify walk warn wrap write
""")
"""Verbs with which a request begins."""

CONVERSING = wordset("""
    accept admire admit agree apologise apologize appreciate ask assume assure believe bet call change check choose
    click confess copy count deserve disagree doubt end enter expect fail fear feel figure find finish forget gather
    get give guess hear hit hope imagine insist intend know let look mean mention mind miss notice open owe pass paste
    pick plan presume press promise propose put realise realize recall receive reckon recommend refresh regret
    remember restart return say see seem select sense set show start stop suggest suppose suspect swear tell thank
    think try type understand want wish wonder worry need encourage value cherish treasure trust
""")
"""After "I", these speak of the conversation or the moment, and not of a life."""

LIKING = wordset(
    "like love hate prefer enjoy dislike adore detest loathe despise stand favour favor"
)
LIVING = wordset("""
    live work teach study own rent drive speak manage coach volunteer commute freelance specialise specialize
    practise practice suffer weigh earn bank identify report lead maintain homeschool smoke
""")
"""Verbs whose simple present describes a life whatever follows."""

HABITS = LIVING | wordset("""
    use run play eat drink take wear cook bake ride cycle swim lift train walk hike climb knit paint sing code write
    read shoot travel sleep wake go attend follow keep avoid collect grow sell deploy host ship store track support
    build develop pay fast meditate observe celebrate
""")
STATES = wordset("""
    use run live stay sit go happen require need target support depend rely expire renew end start begin listen follow
    deploy ship store host serve talk handle own lead manage work teach study speak attend play eat drink take drive
    love hate like prefer enjoy turn cost pay come close open meet allow ban forbid enforce build sell make consist
    contain span cover belong report weigh suffer wear sleep get give trigger disagree review approve sign maintain
    track publish cap operate bill charge mandate refuse struggle visit look keep
""")
STATE_FORMS = STATES | third_person(STATES)
SETUP = wordset("""
    use run live stay target support depend rely require deploy ship follow listen expire happen store host enforce
    handle own lead manage maintain approve review sit track
""")
SETUP_FORMS = SETUP | third_person(SETUP)
SETUP_PARTICIPLES = wordset("""
    written built hosted deployed managed stored kept based pinned licensed published handled powered tracked served
    generated formatted provisioned owned maintained backed encrypted called named run done made protected squashed
    required forbidden banned frozen scheduled versioned reviewed cut tagged located rotated retained capped limited
    reported logged
""")
CHANGES = wordset("""
    moved relocated emigrated immigrated switched migrated retired quit resigned graduated married divorced separated
    adopted joined founded cofounded became inherited enrolled settled standardised standardized renamed rebranded
    promoted hired diagnosed engaged born raised grew grown studied majored lived worked taught served trained
    qualified prescribed rescued
""")
"""Past forms that say how things stand ever since."""

MILESTONES = wordset("""
    won completed published launched released shipped opened sold bought purchased booked signed registered accepted
    passed visited travelled traveled competed performed volunteered attended donated died proposed earned laid fired
    sprained fractured tore torn injured hospitalised hospitalized
""")
DECIDING = wordset("decided chose chosen agreed picked opted committed")
TINKERING = wordset("""
    tried restarted rebooted reran checked clicked typed pasted copied refreshed reloaded printed deleted saved closed
    noticed saw seen thought felt meant said told asked mentioned forgot forgotten wondered realised realized guessed
    assumed figured hoped wanted needed slept woke ate eaten looked heard knew understood missed messed spilled edited
    tested reinstalled cleared expected sent skipped
""")
PURSUITS = wordset("""
    learning studying training saving majoring living renting raising expecting recovering renovating relocating
    emigrating retiring pursuing teaching coaching volunteering freelancing interning homeschooling dating marrying
    divorcing adopting breastfeeding caring quitting
""")
"""Progressives that last for months."""

MAKING = wordset(
    "building writing developing making creating working launching starting opening running doing"
)
FINITE = AUXILIARIES | STATE_FORMS
