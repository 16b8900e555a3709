"""The English stop words, other closed classes, and the word forms that a stemmer cannot join."""

CONDITIONS = frozenset({"when", "whenever", "if"})
THIS_PROJECT = r"this (?:project|repo|repository|codebase)"

# Words that are also names or nouns ("may", "will") stay out of this list.
_STOP_WORDS = """
a about above after again against all also am an and any are as at be because been before being
below between both but by can could did do does doing done down during each either else even ever
few for from further had has have having he her here hers herself him himself his how however i if
in into is it its itself just let me might more most much must my myself neither no nor not now of
off on once only onto or other others our ours ourselves out over own quite rather really same shall
she should so some such than that the their theirs them themselves then there these they this those
though through thus to too under until up upon us very was we were what whatever when where whether
which while who whom whose why with within without would yet you your yours yourself yourselves im
ive dont doesnt didnt cant wont isnt whats
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# A stemmer only strips endings, so these forms would never meet their base.
_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
choose:chose,chosen come:came deal:dealt draw:drew,drawn drink:drank,drunk drive:drove,driven
eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown
forget:forgot,forgotten get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung
hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lend:lent
lose:lost make:made mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said see:saw,seen
seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept
speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam,swum take:took,taken
teach:taught tell:told think:thought throw:threw,thrown understand:understood wake:woke,woken
wear:wore,worn win:won write:wrote,written child:children,kid,kids person:people man:men woman:women
foot:feet tooth:teeth mouse:mice wife:wives knife:knives mother:mom,mum,moms,mums father:dad,dads
favorite:favourite,favourites,fave,fav color:colour,colours allergy:allergic
photo:pic,pics,photograph,photographs movie:film,films
"""
IRREGULAR = {
    form: base
    for entry in _IRREGULAR.split()
    for base, forms in [entry.split(":")]
    for form in forms.split(",")
}
