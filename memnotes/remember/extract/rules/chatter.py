"""Words that fill conversation without being about anything. A clause made only of these tells nothing."""

from __future__ import annotations

from memnotes.remember.extract.rules.words import FUNCTION_WORDS, wordset

INTERJECTIONS = wordset("""
    ah alright anyway anyways aw aww btw bye cheers congrats congratulations fwiw fyi ha haha hello hey hi hm hmm lol
    nah nope oh ok okay omg oof ooh oops please ps sorry tbh thank thanks ugh uh um well whoa woah wow yay yeah yep
    yes yo yup
""")
PRAISE = wordset("""
    amazing awesome awful bad beautiful best better big blast brilliant cool crazy cute easy excellent exciting
    fantastic fine fulfilling fun glad good gorgeous great happy hard helpful huge important incredible inspiring
    interesting little lovely lucky meaningful nice perfect positive powerful priceless proud real rewarding right
    special strong stunning super sure sweet terrible tough true unique useful weird wild wonderful worth wrong
""")
FEELINGS = wordset("""
    corrected afraid annoyed anxious blessed bored concerned confused curious determined excited exhausted frustrated
    grateful hopeful hungry inspired keen motivated nervous overwhelmed psyched pumped ready sad scared stoked stressed
    stuck supportive thankful thrilled tired unsure upset worried
""")
_ABSTRACTIONS = wordset("""
    advice anything appreciation approach beauty bit challenge challenges chance comfort confidence connection courage
    difference dream dreams effort encouragement energy everyone everything example examples experience experiences
    feeling feelings folks goal goals happiness heart help hope idea ideas impact inspiration journey joy kind life
    lives look lot lots love memories mind moment moments motivation one ones opportunity passion peace people photo
    pic picture plan point progress purpose question reminder sense smile someone something sort sound source step
    strength stuff
    memory wait worries setback connections
    suggestion suggestions support thing things thought thoughts time times tips ton tons vibe vibes
    way ways words world
""")
_LIGHT_VERBS = wordset("""
    appreciate ask bring brings came come comes coming doing done feel feels felt find found get gets getting give
    gives giving go goes going gone got guess hear helped helping helps keep keeping keeps know let looking looks made
    make makes making mean means need needs put said say see seeing seem seems seen share sharing sounds take takes
    taking talk tell think thinking tried try trying use used uses using want wanted wants went wonder wondering having
""")
_FILLERS = wordset("""
    again ago another away back certainly day days else enough far first here instead last lately later maybe new next
    once own probably same soon specifically today together yesterday yet week weeks
    different specific effectively steps
""")
EMPTY_WORDS = (
    FUNCTION_WORDS | INTERJECTIONS | PRAISE | FEELINGS | _ABSTRACTIONS | _LIGHT_VERBS | _FILLERS
)
