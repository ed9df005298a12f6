import csv
import io
import random
from datetime import date, time

import openpyxl
import pytest

from edge_agent.config import SiteConfig
from edge_agent.errors import InputError
from edge_agent.facts.hours import parse_hours
from edge_agent.facts.reading import read_facts

TABLE = [
    ["Name", "Floor", "Phone", "Notes"],
    ["Library", "Ground", "ext. 12", "Books, maps; prints"],
    ["Lockers", "2", "", 'Ask for the "day" key'],
]
SAID = [
    "Library is on the ground floor. Phone: ext. 12. Books, maps; prints.",
    'Lockers: on floor 2. Ask for the "day" key.',
]


@pytest.fixture
def read(tmp_path):
    def facts(name, content):
        if isinstance(content, openpyxl.Workbook):
            content.save(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(content.encode())
        return read_facts(SiteConfig(files=[str(tmp_path / name)]))

    return facts


def texts(found):
    return [each.fact.text for each in found]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("seed", range(40))
def test_a_table_reads_the_same_however_it_is_laid_out(read, seed):
    rng = random.Random(seed)
    rows = rng.choice([[], [["Desk sheet"], []], [["Desk sheet"], ["Updated", "3 May"]]]) + TABLE
    rows.insert(rng.randrange(len(rows)), [""] * 4)
    margin, gap = [""] * rng.randrange(3), [""] * rng.randrange(2)
    rows = [margin + row[:2] + gap + row[2:] for row in rows]
    separator, out = rng.choice(",;\t|"), io.StringIO()
    out.write(rng.choice(["", "\ufeff", f"sep={separator}\n"]))
    csv.writer(out, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n"])).writerows(rows)
    for found in (read("a.csv", out.getvalue()), read("a.xlsx", workbook(*rows))):
        assert texts(found) == SAID
        assert found[1].fact.label == "Lockers"
        assert found[1].origin.endswith(f", row {len(rows)}")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Lift,By the door\nShop,Level 2", ["Lift: By the door.", "Shop: Level 2."]),
        ("Phone,0123 456\nEmail,a@b.org", ["Phone: 0123 456.", "Email: a@b.org."]),
        (
            "Fact\nWe sell maps, pens and ink.\nDogs are welcome.",
            ["We sell maps, pens and ink.", "Dogs are welcome."],
        ),
        (
            "Animal,Fed at\nOtters,11:00\nOwls,14:30",
            ["Otters. Fed at: 11:00.", "Owls. Fed at: 14:30."],
        ),
        ("Name,Notes\nShop,Maps, pens and ink", ["Shop: Maps, pens and ink."]),
        ("Phone,Name\n12,Shop\n,Lift", ["Shop. Phone: 12.", "Lift."]),
        ("Item,Price\n,£\n<b>Map</b>&nbsp;,2\nTotal,2", ["Map. Price (£): 2."]),
        ("Day,Event\nMonday,Yoga\nFriday,Chess", ["Yoga. Day: Monday.", "Chess. Day: Friday."]),
        ("#,Name,Room\n1,Dr Ash,B12", ["Dr Ash: Room B12."]),
        ("Room,Name\n12,Dr Ash", ["Dr Ash: Room 12."]),
        ("Surname,First name,Ext\nAsh,Jo,12", ["Jo Ash. Ext: 12."]),
        ("Name,Notes\nEast Wing,\nShop,Maps", ["Shop: Maps. East Wing."]),
        ("Name,Notes\nShop,Maps\n,Cards only", ["Shop: Maps.", "Shop: Cards only."]),
        ("Name,Notes\nShop,Maps\n\nItem,Price\nMap,£2", ["Shop: Maps.", "Map. Price: £2."]),
        (
            "Name,Phone\nShop,12\nDial 9 if you need an outside line,",
            ["Shop. Phone: 12.", "Dial 9 if you need an outside line."],
        ),
    ],
)
def test_tables_of_other_shapes(read, content, expected):
    assert texts(read("a.csv", content)) == expected


@pytest.mark.parametrize(
    "content",
    [
        "Name,Mon,Tue,Wed,Thu,Fri,Sat,Sun\nPool,9-5,9-5,9-5,9-5,9-5,10-2,closed",
        "Name,Weekdays,Saturday\nPool,9am-5pm,10am-2pm",
        'Name,Hours,Phone\nPool,"Mon-Fri 9-5\nSat 10-2",1200',
        "Pool\nDay,Opens,Closes\nMon-Fri,09:00,17:00\nSaturday,10:00,14:00\nSunday,Closed,Closed",
        "Day,Pool,Gym\nMon-Fri,9-5,8-8\nSaturday,10-2,9-6",
        "Mon-Fri,9-5\nSaturday,10-2",
    ],
)
def test_hours_in_a_table_can_be_read_from_its_fact(read, content):
    hours = parse_hours(texts(read("a.csv", content))[0])
    assert str(hours) == "Mon-Fri 09:00-17:00; Sat 10:00-14:00; Sun closed"


def test_columns_that_are_not_said(read):
    content = (
        "Question,Answer,Aliases,Label,Deutsch,fr\nAny lift?,The lift is here,a; b,lift,Da,Ici"
    )
    assert read("a.csv", content)[0].fact.model_dump() == {
        "text": "The lift is here.",
        "label": "lift",
        "aliases": ("a", "b"),
        "questions": ("Any lift?",),
        "hours": "",
        "translations": {"de": "Da", "fr": "Ici"},
    }


def test_a_workbooks_typed_cells_merges_and_sheets(read):
    book = workbook(
        ["Name", "Ext", "Price", "Opens", "Closes", "Since"],
        ["Pool", 4410.0, 3.5, time(9), time(17, 30), date(2024, 3, 1)],
        ["Gym", None, 1200, None, None, "#N/A"],
    )
    book.active.merge_cells("B2:B3")
    book.active["C2"].number_format = "[$£-809]#,##0.00"
    book.active["C3"].number_format = '#,##0\\ "€"'
    book.create_sheet("More").append(["Dogs are welcome."])
    book.create_sheet("Private").append(["The safe is here."])
    book["Private"].sheet_state = "hidden"
    found = read("a.xlsx", book)
    assert texts(found) == [
        "Pool. Ext: 4410. Price: £3.50. Open 09:00 to 17:30. Since: 1 March 2024.",
        "Gym. Ext: 4410. Price: 1,200 €.",
        "Dogs are welcome.",
    ]
    assert found[2].origin == "a.xlsx, sheet More, row 1"


def test_markdown(read):
    content = """---
title: Notes
---
# Harbour Museum
<!-- draft -->
![A photo](a.png)

## Can I pay by card?
Yes, we *take* these:

- [Visa](https://example.org)
- ~~Diners~~ Amex

## Parking
The first hour is **free**, and each one
after that costs £2.

- Parking permits are sold here.
- No coaches

## Cafe
### Opening hours
- Mon-Fri: 9-5
- Sat: 10-2

## Other information
**Is there wifi?**
Yes, in every room.

Dogs are welcome.

| Name | Room |
|---|---|
| Shop | 4 |
"""
    found = [each.fact for each in read("a.md", content)]
    assert [(fact.text, fact.label, *fact.questions) for fact in found] == [
        ("Yes, we take these: Visa; Amex.", "", "Can I pay by card?"),
        ("Parking: The first hour is free, and each one after that costs £2.", "Parking"),
        ("Parking permits are sold here.", "Parking"),
        ("Parking: No coaches.", "Parking"),
        ("Cafe opening hours. Mon-Fri: 9-5; Sat: 10-2.", "Cafe opening hours"),
        ("Yes, in every room.", "", "Is there wifi?"),
        ("Dogs are welcome.", ""),
        ("Shop: Room 4.", "Shop"),
    ]


def test_plain_text(read):
    content = """Harbour Museum
==============

The lift is by the door.
Dogs are welcome.

PARKING
The first hour is free.

The museum was built for the harbour board, whose crest hangs in the
hall, and it became a gallery when the board moved to the new docks.
Tours of the old offices leave from the stairs.

Q: Is there wifi?
A: Yes, in
every room.
Q: Any lockers
A: Downstairs.

Where is the shop? By the exit.
"""
    found = [each.fact for each in read("a.txt", content)]
    assert [(fact.text[:32], *fact.questions) for fact in found] == [
        ("The lift is by the door.",),
        ("Dogs are welcome.",),
        ("PARKING: The first hour is free.",),
        ("The museum was built for the har",),
        ("Yes, in every room.", "Is there wifi?"),
        ("Downstairs.", "Any lockers"),
        ("By the exit.", "Where is the shop?"),
    ]


def test_a_long_paragraph_is_cut_between_sentences(read):
    paragraph = " ".join(f"Case {number} holds coins." for number in range(150))
    found = texts(read("a.md", paragraph))
    assert " ".join(found) == paragraph
    assert all(len(text) <= 1000 and text.endswith(".") for text in found)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.pdf", "%PDF", "save it as .xlsx"),
        ("a.xlsx", "Name,Notes", "cannot be read as a workbook"),
        ("a.xlsx", workbook(["Map", "=1+1"]), "cell B1: has a formula with no result"),
        ("a.csv", "Name,Notes\n,\n", "holds no facts"),
        ("a.md", "# Title\n", "holds no facts"),
        ("a.txt", "", "holds no facts"),
        ("a.csv", 'Name,Notes\nShop,"Maps\nLift,Here\nCafe,Tea', "line 2: has a quotation mark"),
        ("a.csv", "Shop,Room 1\n" * 5001, "over 5,000 facts"),
        ("a.md", "- Maps.\n" * 60_000, "lines; a site may have 5,000 facts"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "workbook",
)
def test_a_file_that_cannot_be_used_gets_one_line(read, name, content, expected):
    with pytest.raises(InputError, match=rf"^\S*{name}.*{expected}[^\n]*$"):
        read(name, content)


@pytest.mark.parametrize("name", ["a.csv", "a.md", "a.txt"])
def test_no_jumble_breaks_a_reader(read, name):
    rng = random.Random(0)
    pieces = [*'\n\n\n,,,;|\t"?:.', "# ", "- ", "**", "---", "|-|-|\n", "Q: ", "A: ", "Name", "Mon"]
    pieces += ["Question", "de", "Floor", "9-5", "It is here", "1. ", "Label", "<b>", "  ", "No"]
    for _ in range(500):
        try:
            found = read(name, "".join(rng.choices(pieces, k=rng.randrange(40))))
        except InputError:
            continue
        assert all("\n" not in text for text in texts(found))


def test_what_is_about_the_file_is_no_fact_and_a_short_table_answers_its_question(read):
    content = "Last updated: May 2025\n\n- [Fees](#fees)\n\n## Fees\n### How much is it?\n"
    content += "| Ticket | Price |\n|-|-|\n| Adult | £5 |\n| Child | £3 |\n"
    (fact,) = (each.fact for each in read("a.md", content))
    assert fact.text == "Adult. Price: £5. Child. Price: £3."
    assert fact.questions == ("How much is it?",)


def test_a_timetable_in_plain_text_is_one_fact(read):
    content = "Dogs are welcome.\n\nPool hours\nMon-Fri 9-5\nSunday closed\n"
    assert texts(read("a.txt", content))[1] == "Pool hours: Mon-Fri 9-5; Sunday closed."
