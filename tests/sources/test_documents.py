import io
import sys
from datetime import date

import pypdf
import pytest
from pypdf.generic import DictionaryObject, NameObject, StreamObject
from sources.reading import failure, read

from memnotes.sources.records import Document


def pdf(*pages, password=None):
    writer = pypdf.PdfWriter()
    font = DictionaryObject(
        {
            NameObject("/Subtype"): NameObject("/Type1"),
            NameObject("/BaseFont"): NameObject("/Courier"),
        }
    )
    for text in pages:
        page, content = writer.add_blank_page(200, 200), StreamObject()
        page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject(
            {NameObject("/F"): font}
        )
        content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="RC4-128")
    data = io.BytesIO()
    writer.write(data)
    return data.getvalue()


def test_markdown_gives_its_title_date_and_tags():
    found = read(
        "---\ndate: 2026-03-15\ntags: [a, b]\npermalink: /guide/\n---\n# Guide\n\nText\n",
        "guide.md",
    )
    assert found == [
        Document("markdown", "guide.md", "# Guide\n\nText", "Guide", date(2026, 3, 15), ("a", "b"))
    ]


@pytest.mark.parametrize("text", ["[[Link]] first", "[1] A footnote", "{braces} first", "Café"])
def test_text_is_a_document_also_in_a_windows_encoding(text):
    assert read(text.encode("cp1252"), "a.txt") == [Document("text", "a.txt", text)]


def test_pdf_pages_keep_their_numbers():
    document, blank = read(pdf("One", "", "## Page 9"), "a.pdf")
    assert document.text == "## Page 1\n\nOne\n\n## Page 3\n\n\\## Page 9"
    assert ("1 of its 3 pages" in blank.reason, blank.failed) == (True, False)


def test_a_pdf_that_opens_without_a_password_is_read():
    assert read(pdf("One", password=""))[0].text == "## Page 1\n\nOne"


def test_pdfs_that_cannot_be_read_say_why(monkeypatch):
    whole = pdf("One")
    assert "scan" in failure(read(pdf("")))
    assert "encrypted" in failure(read(pdf("One", password="x")))
    assert "damaged" in failure(read(whole[:100]))
    monkeypatch.setitem(sys.modules, "pypdf", None)
    assert "pdf extra" in failure(read(whole))
