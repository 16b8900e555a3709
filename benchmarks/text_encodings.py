"""Compare memnotes' decoding of short notes that are not UTF-8 with charset-normalizer's.

    pip install charset-normalizer && python benchmarks/text_encodings.py

The notes are invented.
"""

from charset_normalizer import from_bytes

from memnotes.text.encoding import decode

NOTES = {
    "cp1252": """Café
        Meet Zoë at 5.
        The rent is €950.
        It’s due on Friday.
        Call José about the résumé.
        Müller wohnt in Köln.
        Die Tür ist zu.
        Größe 42
        Déjeuner à midi.
        Où est la clé ?
        Mañana es miércoles.
        ¿Dónde está el niño?
        Não há pão.
        São Paulo é longe.
        Perché è così?
        Smörgås på tåget.
        Blåbær og fløde.
        Set the oven to 180°C.
        “Quoted” words – and a dash.
        A naïve façade costs £5.""",
    "cp1251": """Привет
        Купить молоко.
        Встреча в пятницу в 10.
        Мы перенесли поставку на апрель.
        Позвонить Ивану про Docker.
        Пароль от Wi-Fi у администратора.
        Зустріч у Києві.
        Утре е сряда.
        Я не ем орехи.
        Отчёт готов.""",
}


def by_library(data):
    return str(from_bytes(data, cp_isolation=["utf_8", "cp1252", "cp1251"]).best())


def main():
    for encoding, lines in NOTES.items():
        notes = [f"{line.strip()}\n" for line in lines.splitlines()]
        ours = sum(decode(note.encode(encoding)).text == note for note in notes)
        theirs = sum(by_library(note.encode(encoding)) == note for note in notes)
        print(f"{encoding}: of {len(notes)}, memnotes reads {ours} and charset-normalizer {theirs}")


if __name__ == "__main__":
    main()
