import subprocess

import pytest
from sources.sessions import Session

from memnotes import Memory

MISSING_TABLE = "Exit code 1\nsqlite3.OperationalError: no such table: coupon_codes"


@pytest.fixture
def shop(home):
    """A git repository, on the branch main."""
    folder = home / "shop"
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    return folder


@pytest.fixture
def worked(memory, shop):
    """The vault as it is seen from the repository, after four sessions there."""
    hang = Session("hang", shop).ask("The CLI hangs for a second on exit. Can you find out why?")
    hang.reply("Let me look at the shutdown path:").run("grep -r flush src").edit("src/metrics.py")
    hang.reply(
        "The root cause is that `MetricsClient.close` waits for its upload.\n\n"
        "I set `flush_timeout` to 100 ms, and it now exits at once."
    )
    hang.ask("yes").run("make tidy").reply("Done.")

    coupons = Session("coupons", shop).ask("Add coupon codes to the checkout.")
    coupons.edit("src/checkout.py").run("pytest tests/test_checkout.py", MISSING_TABLE, error=True)
    coupons.run("alembic upgrade head").run("pytest tests/test_checkout.py")
    coupons.call("Bash", command="make tidy", description="Format the code")
    coupons.reply("The table coupon_codes was missing, as the migration had not been applied.")

    invoices = Session("invoices", shop)
    invoices.branch = "pdf-invoices"
    invoices.ask("Render invoices as PDF files.").edit("src/invoices/pdf.py").run("make tidy")
    invoices.reply("Invoices are rendered by `render_invoice`.\n\nThe logo still needs a margin.")

    review = Session("review", shop).ask("Please review PR 68.")
    review.reply("PR 68 fixes exactly this: the thumbnail cache is cleared by `drop_thumbnails`.")

    sessions = (hang, coupons, invoices, review)
    days = (f"2026-05-0{day}T" for day in (1, 3, 4, 2))
    texts = (one.text().replace("2026-05-04T", next(days)) for one in sessions)
    assert not memory.ingest(*texts).failed
    return Memory(memory.path, project=shop)
