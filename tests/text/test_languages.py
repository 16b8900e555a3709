"""Recall in other languages, all in one vault and with nothing configured."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import chat, write

from memnotes.text import languages, vocabulary, words

NOTES = {
    "ru": "Мы перенесли поставку на апрель.",
    "de": "Die Rechnungen liegen im blauen Ordner.",
    "de-short": "Steuererklärungen abheften",
    "fr": "Les chevaux sont dans l'écurie du voisin.",
    "es": "Ayer compramos las entradas para el concierto.",
    "it": "Le fatture sono nella scatola sotto il tavolo.",
    "pt": "As reuniões com o contador são na quinta.",
    "nl": "De fietsen staan achter het station.",
    "sv": "Nycklarna ligger i skåpet och inte på bordet.",
    "fi": "Avaimet ovat autotallissa, mutta en ole varma.",
    "pl": "Nie mam już miejsca w piwnicy na rowery.",
    "tr": "Faturaları yarın sabah için bir zarfa koydum.",
    "el": "Τα εισιτήρια είναι στο συρτάρι.",
    "ar": "وضعت المفاتيح في السيارة",
    "en": "The war museum has a die cast model of a tram.",
}
# Each pair shares its polite wording, and nothing else.
REQUESTS = [
    ("Kannst du bitte das Rezept für die Suppe kürzen?", "Kannst du bitte die Tests starten?"),
    ("Kannst du bitte das Rezept für die Suppe kürzen?", "Kannst du das bitte machen?"),
    (
        "¿Puedes acortar la receta de la sopa, por favor?",
        "¿Puedes ejecutar las pruebas, por favor?",
    ),
    ("Peux-tu raccourcir la recette, s'il te plaît ?", "Peux-tu lancer les tests, s'il te plaît ?"),
    ("Можешь, пожалуйста, сократить рецепт супа?", "Можешь, пожалуйста, запустить тесты?"),
    ("スープのレシピを短くしてもらえますか？", "テストを実行してもらえますか？"),
    ("すみませんが、レシピの翻訳をお願いします。", "すみませんが、テストをお願いします。"),
    ("你可以帮我把这个汤的食谱缩短一下吗？", "你可以帮我运行一下测试吗？"),
    ("请帮我看看这个食谱有什么问题", "请帮我看看这个函数有什么问题"),
    ("수프 레시피를 줄여 주시겠어요?", "테스트를 실행해 주시겠어요?"),
]


@pytest.fixture
def mixed(memory):
    for number, text in enumerate(NOTES.values()):
        write(memory, f"{number}.md", text)
    return memory


def test_search_finds_another_form_of_a_word(mixed):
    forms = {
        "поставка": "ru",
        "Rechnung": "de",
        "Steuererklärung": "de-short",
        "cheval": "fr",
        "comprar": "es",
        "fattura": "it",
        "contadores": "pt",
        "fiets": "nl",
        "skåp": "sv",
        "autotalli": "fi",
        "piwnica": "pl",
        "fatura": "tr",
        "εισιτήριο": "el",
        "سيارة": "ar",
    }
    found = {form: [hit.text for hit in mixed.search(form)][:1] for form in forms}
    assert found == {form: [NOTES[code]] for form, code in forms.items()}


def test_another_form_is_marked_and_can_be_excluded(mixed):
    (hit,) = mixed.search("cheval")
    assert [hit.text[start:end] for start, end in hit.matches] == ["chevaux"]
    assert mixed.search("voisin -cheval") == []


def test_a_question_gets_its_note_and_no_other(mixed):
    questions = {
        "Когда будет поставка?": "ru",
        "Wo ist die Rechnung?": "de",
        "Où est le cheval ?": "fr",
        "Dove è la fattura?": "it",
        "¿Cuándo son los conciertos?": "es",
        "which museum has the die cast model?": "en",
    }
    found = {asked: [part.text for part in mixed.context(asked).parts] for asked in questions}
    assert found == {asked: [NOTES[code]] for asked, code in questions.items()}


@pytest.mark.parametrize(("said", "prompt"), REQUESTS)
def test_shared_grammar_recalls_nothing(memory, said, prompt):
    memory.ingest(chat(said, "OK"))
    assert memory.context(prompt).text == ""
    assert said in memory.context(said).text


@pytest.mark.parametrize(
    ("fact", "prompt"),
    [
        ("Meine Frau heißt Ingrid.", "Wie heißt meine Frau?"),
        ("私の猫の名前はタマです。", "猫の名前は何ですか"),
        ("我的猫叫咪咪。", "我的猫叫什么名字？"),
        ("Моя сестра живёт в Казани.", "Где сейчас живет моя сестра?"),
    ],
)
def test_a_question_in_everyday_words_finds_its_fact(mixed, fact, prompt):
    mixed.add(fact)
    assert [part.text for part in mixed.context(prompt).parts] == [fact]


@pytest.mark.parametrize(
    "text",
    [
        "my son Dan",
        "My son Theo is allergic to peanuts.",
        "die cast model",
        "terraform provider",
        "f(x) = 1",
    ],
)
def test_english_is_not_taken_for_another_language(text):
    assert languages.index_terms(text) == []


@given(st.text() | st.text("aйé'-の猫가ก _1"))
def test_any_text_is_weighed_by_its_own_index_terms(text):
    terms = {term for token in words.tokens(text) for term in words.word_terms(token)}
    assert terms <= set(vocabulary.weights_in(text)) <= set(words.terms(text))
    assert all(term.encode() for term in languages.index_terms(text))
