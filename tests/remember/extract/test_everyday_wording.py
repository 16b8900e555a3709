"""Casual wordings and look-alikes. The sentences are invented and model-labelled."""

import datetime as dt

import pytest

from memnotes.model import Turn
from memnotes.remember.extract.rules.compare import relation
from memnotes.remember.extract.rules.extract import extract


def rows(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


def notes(text):
    return [
        statement.text for statement in extract([Turn("t1", "user", text)], dt.date(2026, 3, 15))
    ]


LASTING = rows("""
    lactose | what can I put in a white sauce, lactose intolerant here
    cello | Picked up the cello at forty and still going. Any easy duets?
    nurse | night shift nurse, need meal ideas that reheat well
    warfarin | is cranberry juice ok? they've got me on warfarin for life
    celsius | Temperatures in Celsius from now on please
    skoda | The car's a 2016 Skoda Octavia. What oil does it take?
    debian | The prod boxes all run Debian 12, so apt not dnf
    neovim | how do i get inline diagnostics, neovim is my daily driver
    asthma | got asthma so nothing with aerosol pls
    swim | I never learned to swim
    accountant | Speaking as an accountant, that formula looks wrong. Check B4.
    jira | The team tracks everything in Jira
    knee | Had my left knee replaced last year, so low impact only.
    heights | terrified of heights, is the cable car avoidable
    coffee | Don't drink coffee. Other ways to wake up?
    figma | Our designers hand everything over in Figma.
    postman | Postman, 52, bad hips. Stretches?
    godson | My godson plays rugby for his county
    meat | haven't eaten meat in twelve years
    dyspraxia | Because of my dyspraxia I avoid fiddly crafts
    amara | Amara, my sister, is getting married in June
    statin | The cardiologist has me on statins
    chickens | we've got chickens, can they eat rhubarb
    basque | Basque is what we speak at home
    mondays | Mondays and Fridays I work from home
    olives | not a fan of olives
    mysql | The legacy system still runs on MySQL 5.7
    runner | keen runner, about 40k a week
    tennis | play tennis twice a week, elbow hurts
    vegan | Vegan, so no honey either
    dogs | Two dogs, no kids. Where should we holiday?
    vim | Vim keybindings are what I use everywhere
    arthritis | my arthritis is worst in the mornings, easy jar openers?
    soy | soy allergy, what can replace tofu
    pension | I get a small army pension
    lent | I give up sugar every Lent
    mushroom | hate mushrooms, alternatives for stroganoff?
    cash | I'm paid in cash weekly
    tables | Don't use tables in your answers, my screen reader struggles
    sabbath | We observe the Sabbath so nothing on Saturday
    stroke | Dad had a stroke in 2022 and lives with us
    gout | beer sets off my gout, what else can I drink
    midwife | Midwife, mostly nights. How do I fix my sleep?
    car | Don't own a car. Cheapest way to the airport?
    retire | I plan to retire in 2030
    phd | third year PhD student in linguistics, need a cv
""")
PASSING = rows("""
    Our meeting starts in five minutes, quick summary please
    Our output should be a list of tuples
    I have a project I need help with
    I've been working on a side project
    Been a long day
    I'm planning something big for next year
    Software engineer, translate that to Spanish
    Nurse, doctor, teacher. Which is the odd one out?
    They've got me on hold
    Have a great hike
""")
CHANGES = rows("""
    I work at Brightwell. | Started a new job at Corvid Labs, left Brightwell in May.
    I'm vegetarian. | I eat meat again.
    I'm a junior developer. | Got promoted to senior developer.
    I wear glasses. | Had laser surgery so I don't need glasses anymore.
    I take the bus to work. | I cycle to work now.
    Mireille is our CTO. | Tobias took over from Mireille as CTO.
    My email is jo@old.example. | My email address is now jo@new.example.
    I weigh 90 kg. | Down to 82 kg now.
    We use Sentry for error tracking. | Error tracking is handled by Rollbar now.
    I drive to work. | These days I walk to work.
    I'm keto. | I've come off keto.
    I drink alcohol. | I've gone teetotal.
    I live alone. | I live with my boyfriend now.
    I'm on the free plan. | I upgraded to the pro plan.
    My landlord is Mr Singh. | I have a new landlord, Mrs Bell.
    I work nights. | I work days now.
    My wife works at Siemens. | My wife left Siemens.
    I work at Tern. | Got a job at Plover.
""")
REPEATS = rows("""
    I was born in 1988. | My birth year is 1988.
    I have type 2 diabetes. | As I mentioned, I have type 2 diabetes.
    I'm from Peru. | I come from Peru originally.
    I'm learning Welsh. | I've been studying Welsh.
    I'm afraid of spiders. | Spiders scare me.
    I'm a dentist. | I'm a dentist, remember
    I love sushi. | Sushi is something I love.
    We use Git LFS. | Just a reminder that we use Git LFS.
    My husband is called Tom. | Tom is my husband.
    I am 180 cm tall. | My height is 180 cm.
    I work as a chef. | I'm a professional chef.
    I don't have a car. | I don't own a car.
    I was born on 3 May. | My birthday is 3 May.
    I live with my sister. | My sister and I live together.
    I don't eat beef. | I avoid beef.
    I love dogs. | I'm a dog lover.
    I'm vegan. | I follow a vegan diet.
    I don't like mushrooms. | I'm not keen on mushrooms.
    I like cycling. | I'm into cycling.
    I have a PhD in physics. | I hold a PhD in physics.
    I run a bakery. | I run my own bakery.
    I have migraines. | I suffer from migraines.
    I can't swim. | I don't know how to swim.
    I live in Ayr. | As I said before, I live in Ayr.
""")
BOTH_TRUE = rows("""
    My sister lives in Oslo. | My other sister lives in Bergen.
    I'm dating Carys. | Carys and her business partner broke up.
    My friend lives in Rome. | My friend lives in Kyiv.
    My colleague works at Oakline. | A colleague works at Fenwick.
    My cat is called Miso. | My new cat is called Tofu.
    I live in Tartu. | I moved to Figma for design.
    I live in Tartu. | I live in Estonia now and love it.
    I'm a nurse. | I'm a volunteer firefighter now.
    I have two dogs. | My dog died.
    I use Linux on my server. | I switched to macOS on my laptop.
    My manager is Olu. | My manager is Nigerian.
    My doctor is Dr Wu. | My doctor is in Leith now.
    I'm married. | I'm engaged in local politics.
    I rent a studio for painting. | We bought a house.
    I cook with butter. | I cook with my son now.
    I use Jira. | Did we stop using Jira?
    I live in Tartu. | People think I live in Turku.
    I live in Tartu. | I dreamt I moved to Paris.
    I live in Cork. | I moved to Galway in 2009 and then back.
    I work at Tern. | I work at Starbucks on my novel.
    I have a Fitbit. | My Fitbit died yesterday but I recharged it.
    I use Gmail. | I closed Gmail.
    I smoke. | I failed to quit smoking.
    I smoke. | I refuse to stop smoking.
    I smoke. | I quit smoking but started again.
    We use Yarn. | We tried pnpm instead of Yarn but went back.
    We use Postgres. | We moved Postgres to a bigger server.
    My name is Ana. | I'm Scorpio.
    My boss is Kim. | My boss's boss is Lee.
    I live in Ayr. | I moved to Marketing.
    I speak Thai. | I stopped taking Thai lessons.
    I have a piano. | I quit piano lessons.
    I earn 50k. | I earn 200 a month from rent.
    I'm vegetarian. | I eat meat substitutes.
    I live alone. | I live with my cat.
    I was born in 1990. | My birthday is 4 May.
""")


@pytest.mark.parametrize(("key", "said"), LASTING)
def test_a_lasting_fact_is_kept(key, said):
    assert key in " ".join(notes(said)).lower()


@pytest.mark.parametrize("said", [said for (said,) in PASSING])
def test_vague_or_passing_talk_is_dropped(said):
    assert notes(said) == []


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_change_replaces(old, new):
    assert relation(old, new) == "replaces"


@pytest.mark.parametrize(("old", "new"), REPEATS)
def test_a_rewording_is_the_same(old, new):
    assert relation(old, new) == "same"


@pytest.mark.parametrize(("old", "new"), BOTH_TRUE)
def test_what_can_still_be_true_is_kept(old, new):
    assert relation(old, new) == "independent"
