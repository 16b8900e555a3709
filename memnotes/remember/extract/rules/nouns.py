"""Broad classes of nouns and adjectives, by how long what they name tends to last."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules.words import wordset
from memnotes.text.periods import MONTHS, WEEKDAYS


def with_plurals(listing: str) -> frozenset[str]:
    singular = wordset(listing)
    return singular | {
        re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", w)) + "s" for w in singular
    }


PETS = with_plurals("""
    dog puppy pup cat kitten rabbit bunny hamster horse pony parrot budgie bird tortoise turtle snake gecko lizard
    pig alpaca donkey
    ferret pet hen goat beagle labrador retriever terrier spaniel collie poodle greyhound husky dachshund
""") | {"chickens", "ducks", "sheep", "bees"}
PEOPLE = PETS | with_plurals("""
    wife husband spouse partner girlfriend boyfriend gf bf fiance fiancee fiancé fiancée ex son daughter kid child
    children baby toddler teenager teen twin newborn eldest oldest youngest mother mum mom father dad parent brother
    sister sibling grandmother grandma granny gran nan grandfather grandpa grandad grandparent grandson granddaughter
    godson goddaughter
    grandchild grandchildren grandkid aunt uncle cousin niece nephew stepson stepdaughter stepdad stepmum stepmom law
    family friend roommate flatmate housemate neighbour neighbor boss manager supervisor advisor adviser mentor
    colleague coworker teammate cofounder founder assistant landlord landlady tenant doctor gp dentist therapist vet
    accountant lawyer solicitor teacher tutor coach trainer client student employee lead cto ceo
""")
ATTRIBUTES = with_plurals("""
    name surname nickname pronoun birthday anniversary age address postcode email number username handle timezone zone
    hometown home nationality language tongue job title role profession occupation employer company salary income rent
    mortgage budget pension commute shift schedule hour major degree thesis dissertation field specialty speciality
    background hobby sport instrument diet religion faith height weight size type dose dosage medication prescription
    allergy editor ide shell terminal os distro browser laptop desktop computer machine workstation phone tablet camera
    keyboard car van truck bike motorbike bank gym school university favourite favorite preference setup stack passport
    visa licence license lease contract insurance house flat apartment garden kitchen oven hob office business driver
    vision eyesight hearing pb handicap airport currency rating level grade gpa goal target passion
""")
CONDITIONS = with_plurals("""
    adhd add autism asthma diabetes dyslexia dyspraxia dyscalculia epilepsy anxiety depression ocd ptsd ibs pcos ms
    eczema migraine allergy intolerance disease disorder syndrome condition disability impairment cancer apnea apnoea
    hypertension cholesterol pressure tinnitus vertigo gout lupus crohn's parkinson's celiac coeliac rsi pacemaker
    implant prosthetic stutter stammer chronic reflux hives rash anaphylaxis blindness loss deficiency palsy fever
    hayfever sciatica hernia glaucoma
""") - {"add", "adds", "fever", "fevers", "condition", "conditions", "loss", "losses"}
BELONGINGS = with_plurals("""
    house flat apartment condo cabin farm garden allotment yard balcony garage car van truck bike bicycle motorbike
    motorcycle boat laptop macbook mac pc iphone phone ipad kindle camera piano guitar violin drum telescope printer
    nas homelab gpu fryer oven hob stove pump panel degree diploma phd masters master's mba bachelor's doctorate
    certification qualification licence license passport visa citizenship residency mortgage loan pension job business
    shop studio company startup blog podcast channel subscription membership tattoo promotion scholarship internship
    experience background belt budget engineer developer dev customer staff monorepo policy
""")
OCCASIONS = with_plurals("""
    wedding birthday anniversary graduation defence defense viva exam surgery operation appointment interview deadline
    launch release flight trip holiday vacation honeymoon move marathon race conference recital concert funeral due
    audit demo standup retro retrospective meeting review sprint class lesson practice rehearsal training choir freeze
""")
PROJECT_PARTS = with_plurals("""
    repo repository monorepo codebase project product app application service microservice backend frontend api stack
    database db warehouse infra infrastructure cluster server production prod staging ci cd pipeline deploy deployment
    release migration backup secret log doc documentation site website library package sdk cli platform firmware team
    company org pr commit branch main master auth authentication billing payment monitoring ticket config dependency
    data timestamp endpoint token suite client game dashboard queue cache schema environment coverage
    everything everyone nobody system
""")
WORK_WORDS = (
    PROJECT_PARTS - wordset("everything everyone nobody main master game games team company ticket")
) | (
    with_plurals(
        "feature test lint linter sprint standup retro merge request code framework orm compiler directory folder"
    )
)
AT_HAND = with_plurals("""
    function method loop variable line snippet script query regex output input result response answer reply question
    guess point bad mistake typo fault apology problem issue error bug exception warning traceback attempt try file
    column row cell list array string object button div paragraph sentence headline draft version option screenshot
    message screen cursor tab code implementation solution understanding concern worry thought idea brain head mind
    total sum count value battery download upload timer
""")
PASSING = OCCASIONS | with_plurals("""
    cold cough flu fever headache hangover stomachache toothache sore cramp blister bruise cut itch nap call date test
    quiz presentation assignment essay task request favour favor confession hunch theory doubt minute hour second sec
    spreadsheet table csv json pdf dataset dataframe dict class folder form document image recipe coupon meal snack
    coffee drink chicken guest visitor conflict leak typo followup puzzle riddle joke choice winner deal situation
""")
UNDERTAKINGS = with_plurals("""
    app application game novel book memoir thesis dissertation startup business company platform saas product project
    website site podcast course degree phd masters house cabin library compiler engine marketplace screenplay album
    tool service bot chatbot extension plugin tracker store shop cookbook documentary series
""")
OCCUPATIONS = wordset("""
    engineer developer dev programmer designer architect analyst scientist researcher manager director lead consultant
    teacher lecturer professor student postdoc intern nurse doctor surgeon dentist pharmacist paramedic midwife vet
    therapist lawyer solicitor barrister paralegal accountant auditor banker recruiter journalist editor copywriter
    translator librarian chef waiter waitress barista bartender cashier plumber carpenter mechanic welder builder
    farmer pilot driver firefighter officer soldier receptionist assistant administrator salesperson cto ceo cfo
    postman electrician florist baker butcher hairdresser cleaner gardener carer veteran photographer musician
""")
TRAITS = wordset("""
    vegan vegetarian pescatarian pescetarian veggie teetotal sober kosher halal keto diabetic asthmatic epileptic
    dyslexic dyspraxic autistic neurodivergent bipolar coeliac celiac anaemic anemic allergic intolerant deaf blind
    colourblind colorblind disabled immunocompromised pregnant breastfeeding postpartum married engaged divorced
    widowed separated single retired unemployed employed freelance handed sighted fluent bilingual trilingual native
    gay lesbian bisexual queer trans transgender nonbinary muslim jewish christian catholic hindu buddhist sikh atheist
    mormon based located born certified licensed qualified registered enrolled adopted claustrophobic introverted
    remote originally responsible hearing
""")
LANGUAGES = wordset("""
    english spanish french german italian portuguese dutch swedish norwegian danish finnish polish czech russian
    ukrainian greek turkish arabic hebrew hindi urdu bengali tamil chinese mandarin cantonese japanese korean
    vietnamese thai indonesian swahili hungarian romanian welsh irish persian farsi catalan tagalog
""")
NATIONALITIES = LANGUAGES | wordset("""
    british scottish american canadian australian indian brazilian mexican nigerian kenyan swiss austrian belgian
    filipino pakistani egyptian iranian israeli colombian argentinian african
""")
DAYS = with_plurals(" ".join(WEEKDAYS))
CALENDAR = (frozenset(MONTHS) - {"may"}) | wordset(
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
SEASONS = wordset("spring summer autumn fall winter christmas easter")

_MEDICAL = (
    "itis",
    "osis",
    "phobia",
    "opia",
    "emia",
    "algia",
    "omnia",
    "thyroidism",
    "pathy",
    "lepsy",
    "mentia",
)
_ROLE_ENDINGS = ("ist", "ian", "eer", "er", "or", "ant", "ent", "man", "ive", "ect", "ic")
_ROLES = wordset("""
    nurse chef cook pilot dev vet coach judge mum mom dad parent student undergrad postdoc grad freshman sophomore
    junior senior phd intern trainee apprentice retiree widow veteran beginner newbie novice head lead chair captain
    carer secretary attorney midwife cto ceo cfo pm sre dba sysadmin admin lefty owl person fan expat native
""")


def is_condition(word: str) -> bool:
    return word in CONDITIONS or (
        word.endswith(_MEDICAL) and word not in ("diagnosis", "empathy", "sympathy")
    )


def is_role(word: str) -> bool:
    """Whether a word can name what somebody is or does."""
    return (
        word in _ROLES
        or word in OCCUPATIONS
        or word in TRAITS
        or (len(word) > 5 and word.endswith(_ROLE_ENDINGS))
    )
