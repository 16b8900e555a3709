"""Words that fill a conversation without being its topic."""

from memnotes.text.english import STOP_WORDS

_FUNCTION_WORDS = """
absolutely across actually along already although always among around basically behind currently
definitely especially every exclusively finally generally honestly inside kinda like literally
mainly many may mine mostly near never nobody none normally nothing officially often outside per
personally pretty primarily rarely recently regularly seldom several since sometimes still strictly
strongly successfully thru till totally towards truly typically u unless usually via will
"""
_SMALL_TALK = """
advice afraid ago ah alright amazing annoyed another anxious anything anytime anyway anyways
appreciate appreciation approach ask aw away awesome awful aww back bad beautiful beauty best better
big bit blast blessed bored brilliant bring brings btw bye called came catch certainly challenge
challenges chance cheers come comes comfort coming concerned confidence confused congrats
congratulations connection connections cool corrected courage crazy curious cute day days determined
difference different dream dreams easy effectively effort eight encouragement energy enjoy enough
etc everyone everything exactly example examples excellent excited exciting exhausted experience
experiences fantastic far feel feeling feelings feels felt find fine first five folks found four
frustrated fulfilling fun fwiw fyi get gets getting give gives giving glad go goal goals goes going
gone gonna good gorgeous got gotcha gotta grateful great guess ha haha happen happened happiness
happy hard hear heart hello help helped helpful helping helps hey hi hm hmm hope hopeful huge hungry
idea ideas impact important incredible indeed inspiration inspired inspiring instead interesting
journey joy keen keep keeping keeps kind know last lately later life little lives lol long look
looking looks lot lots love loved lovely lucky made make makes making maybe mean meaningful means
memories memory mind minutes moment moments motivated motivation nah need needs nervous new next
nice nine nope noted oh ok okay omg one ones oof ooh oops opportunity overwhelmed part passion peace
people perfect photo pic picture plan please pleasure point positive powerful priceless probably
progress proud ps psyched pumped purpose put question ready real recommend recommended reminder
rewarding right sad said say says scared see seeing seem seems seen sense setback seven share
sharing six smile someone something sometime soon sorry sort sound sounds source special specific
specifically stay step steps stoked strength stressed strong stuck stuff stunning suggest suggested
suggestion suggestions super support supportive sure sweet take takes taking talk tbh tell ten
terrible thank thankful thanks thats thing things think thinking thought thoughts three thrilled
time times tips tired today together ton tons tough tried true try trying two ugh uh um understood
unique unsure upset use used useful uses using vibe vibes wait wanna want wanted wants way ways week
weeks weird welcome well went whoa wild woah wonder wonderful wondering words working world worried
worries worth wow wrong yay yeah years yep yes yesterday yo yup
"""
_FOREIGN_FUNCTION_WORDS = """
auf avec bonjour che com como con cómo danke dans das del della dem den der des die een ein eine
einen est esta este für gracias hallo het hola ich ist kann las les los mais merci mit muy más nicht
non nous não para pas per pero por pour que qui qué sie sono sur uma una und une uno van von voor
vous wie wir для или как мне привет что это
"""
FUNCTION_WORDS = STOP_WORDS.union(_FUNCTION_WORDS.split())
FILLER = FUNCTION_WORDS.union(_SMALL_TALK.split(), _FOREIGN_FUNCTION_WORDS.split())
