import random
import textwrap
from datetime import datetime, timedelta

import pytest

from edge_agent.config import Config, Fact, load_config
from edge_agent.errors import InputError
from edge_agent.facts.hours import parse_hours
from edge_agent.facts.reading import read_facts

TWO = ["The lift is by the door.", "Dogs are welcome."]


@pytest.fixture
def site(tmp_path):
    def load(content):
        (tmp_path / "kiosk.yaml").write_text("site:\n" + textwrap.indent(content, "  "))
        return load_config(tmp_path / "kiosk.yaml").site

    return load


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("\n  ● The lift is by the door.\n  ● Dogs are welcome.", TWO),
        ("\n  1) The lift is by\n     the door.\n  2) Dogs are welcome.", TWO),
        ("\n  The lift is\n  by the door.\n  Dogs are welcome.", TWO),
        (" >\n  The lift is by the door.\n  Dogs are welcome.\npersona: Kind", TWO),
        (" |\n  * The lift is by the door.\n  * Dogs are welcome.", TWO),
        ("\n  - The lift is by the door.\n    - Dogs are welcome.", TWO),
        ("\n  - The lift is by the door. # check\n  - Dogs are welcome.  #2019", TWO),
        ("\n  Lift by the door\n  Dogs welcome", ["Lift by the door", "Dogs welcome"]),
        ("\n  - The lift is slow.\n    Dogs are welcome.", ["The lift is slow. Dogs are welcome."]),
        ("\n  Maps are sold in Linden\n  Court.", ["Maps are sold in Linden Court."]),
        ("\n  - Use locker #7 or #B2 # moved", ["Use locker #7 or #B2"]),
        ("\n  - Press # to finish.", ["Press # to finish."]),
        ("\n  - Maps are free #todo", ["Maps are free"]),
        ("\n  lift: by door #3\n  shop:", ["lift: by door #3"]),
        (
            "\n  - We take:\n  - cash\n  - cards\n  - Dogs are welcome.",
            ["We take: cash; cards", TWO[1]],
        ),
        ("\n  - We take:\n      - cash\n      - cards", ["We take: cash; cards"]),
        ("\n  - Ask about these things:", ["Ask about these things:"]),
        (
            " [We sell maps, Kendal cake and pens., It seats 1,200.]",
            ["We sell maps, Kendal cake and pens.", "It seats 1,200."],
        ),
        (" [Lift by the door, Dogs welcome]", ["Lift by the door", "Dogs welcome"]),
        (" ['Maps, pens', 'and more']", ["Maps, pens", "and more"]),
        (" {phone: 0123, text: 0456}", ["phone: 0123", "text: 0456"]),
        ("\n  - The menu is in menu.pdf", ["The menu is in menu.pdf"]),
    ],
)
def test_a_typed_list_is_read_as_meant(site, typed, meant):
    assert [fact.text for fact in site(f"facts:{typed}").facts] == meant


def test_a_fact_with_all_its_keys(site):
    typed = """facts:
      - text: The lift is by door #3.
        label: the lift
        aliases: elevator, hoist
        question: Going up? Any lift?
        hours: 9-5
        de: Der Aufzug ist an Tür 3.
        translations: {fr: Porte 3.}
    """
    assert site(typed).facts == (
        Fact(
            text="The lift is by door #3.",
            label="the lift",
            aliases=("elevator", "hoist"),
            questions=("Going up?", "Any lift?"),
            hours="9-5",
            translations={"de": "Der Aufzug ist an Tür 3.", "fr": "Porte 3."},
        ),
    )


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("\n  - Fine.\n  - text: Lift.\n    colour: [red]", "line 4: unknown key"),
        ("\n  - Fine.\n  - aliases: [lift]", "line 4: this fact has no `text`"),
        ("\n  - Fine.\n  - " + "long " * 300, "line 4.*at most 1000"),
        ("\n  * Fine.\n  * Good.", "line 3.*begin each item with `- `"),
        ("\n  - Hours: Monday: closed", "line 3.*quote any text"),
        ("\n  - Fine." * 5001, "over 5,000 facts"),
    ],
    ids=lambda value: value[:30],
)
def test_a_list_that_cannot_be_read_is_refused_at_its_line(site, typed, expected):
    with pytest.raises(InputError, match=expected):
        site(f"facts:{typed}")


def test_a_file_named_as_a_fact_is_read_or_missed(site, tmp_path):
    (tmp_path / "our notes.txt").write_text(TWO[1])
    found = read_facts(site(f"facts:\n  - our notes.txt\n  - {TWO[0]}"))
    assert [(each.fact.text, each.origin) for each in found] == [
        (TWO[0], "site.facts, item 1"),
        (TWO[1], "our notes.txt, line 1"),
    ]
    with pytest.raises(InputError, match=r"rooms.csv: .*`site.files`"):
        read_facts(site("facts: rooms.csv"))


def test_the_sites_hours_and_zone(site):
    found = site("timezone: asia/tokyo\nhours:\n  Mon-Fri: [9-12, 1-5]\n  Sun: closed")
    assert found.zone.utcoffset(datetime(2025, 1, 1)) == timedelta(hours=9)
    (fact,) = (each.fact for each in read_facts(found))
    assert fact.text == "We are open Mon-Fri 9-12 and 1-5; Sun closed."
    assert str(parse_hours(fact.hours)) == "Mon-Fri 09:00-12:00, 13:00-17:00; Sat-Sun closed"


def test_a_directory_of_typed_facts_loads_and_survives_a_dump(site):
    item = "\n  - text: Tenant {0} is in suite {0}.\n    aliases: [firm {0}, company {0}]"
    found = site("facts:" + "".join(map(item.format, range(5000))))
    assert found.facts[-1].aliases == ("firm 4999", "company 4999")
    assert Config(site=found.model_dump(mode="json")).site == found


@pytest.mark.parametrize("seed", range(5))
def test_wrapping_and_bullets_never_change_the_facts(site, seed):
    rng = random.Random(seed)
    words = ["lift", "door", "near", "green", "and", "stairs,", "hall", "the"]
    for _ in range(20):
        facts = [f"The {' '.join(rng.choices(words, k=rng.randrange(25)))} is here." for _ in "abc"]
        facts = [" ".join(fact.split()) for fact in facts]
        mark, width = rng.choice(["", "• ", "- ", "{}. "]), rng.randrange(20, 80)
        lines = [
            textwrap.fill(mark.format(n) + fact, width, subsequent_indent=" " * len(mark))
            for n, fact in enumerate(facts, 1)
        ]
        typed = "facts:\n" + textwrap.indent("\n".join(lines), "  ")
        assert [fact.text for fact in site(typed).facts] == facts
