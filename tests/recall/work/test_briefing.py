import subprocess

import pytest

from memnotes import Memory


@pytest.mark.parametrize("prompt", [None, "where did we leave off?", "What was I working on?"])
def test_the_briefing_has_the_last_work_on_the_branch(worked, prompt):
    worked.add("Never push to main.", type="procedure")
    text = worked.context(prompt).text
    assert "Goal: Add coupon codes to the checkout." in text
    assert "claude --resume coupons" in text
    assert "[usual commands]\nmake tidy" in text
    assert "Never push to main." in text
    assert "invoices" not in text
    assert len(text) <= 1200


@pytest.mark.parametrize("branch", ["pdf-invoices", "one-with-no-session"])
def test_another_branch_gets_its_own_work_or_else_the_latest(worked, shop, branch):
    subprocess.run(["git", "checkout", "-q", "-b", branch], cwd=shop, check=True)
    text = Memory(worked.path, project=shop).context().text
    assert "Open: The logo still needs a margin." in text
    assert "coupon" not in text


def test_a_section_added_by_hand_is_in_the_briefing(worked):
    (note,) = worked.notes(file="src/checkout.py")
    with open(worked.path / note.path, "a", encoding="utf-8") as file:
        file.write("\n## Next\n- Ask finance about stacked discounts.\n")
    assert "Next: Ask finance about stacked discounts." in worked.context().text
