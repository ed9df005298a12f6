import random
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from edge_agent.facts.hours import parse_hours
from tests.support import ROOT

MONDAY = datetime(2025, 6, 2)
OFFICE = "Mon-Fri 09:00-17:00; Sat-Sun closed"
AND_SATURDAY = "Mon-Fri 09:00-17:00; Sat 10:00-14:00; Sun closed"
NOT_MONDAY = "Mon closed; Tue-Sun 09:00-17:00"
LUNCH = "Mon-Fri 09:00-13:00, 14:00-17:00; Sat-Sun closed"
LATE_FRIDAY = "Mon-Thu 09:00-17:00; Fri 09:00-18:00; Sat-Sun closed"

READINGS = {
    OFFICE: [
        "Mon-Fri 9-5",
        "M-F 9a-5p",
        "Mo-Fr 0900-1700",
        "Mon.\u2013Fri. 9.00\u201317.00",
        "Open nine to five on weekdays.",
        "The desk is staffed between 9 a.m. and 5 p.m. Monday through Friday.",
        "The shop opens at 9 and closes at 5, Monday to Friday.",
        "It opens at 9 on weekdays and closes at 5.",
        "Open 9am-5pm. There is no weekend service.",
        "Open 9am-5pm, but not at weekends.",
        "Room 12, extension 4410, is open weekdays 9 to 5, last entry 4:30.",
        "Open Monday to Friday. Hours are 9 to 5.",
        "Monday to Friday\n9:00 - 5:00",
        "Weekdays 9-5, closed on Christmas Day and bank holidays.",
        "The Winter Garden is open Mon-Fri 9-5 (closed 25 and 26 December).",
        "The Sun Terrace is open Mon-Fri 9-5 for ages 5-12.",
    ],
    AND_SATURDAY: [
        "Mon-Fri 9-5; Sat 10-2; Sun closed",
        "Mon-Fri 9-5 Sat 10-2 Sun closed",
        "9-5 Mon-Fri, Sat 10-2",
        "Mon-Fri 9-5 and 10-2 on Saturday, but not on Sunday",
        "From 9 am to 5 pm Monday to Friday, and from 10 am to 2 pm on Saturdays.",
        "The cafe is open 9 to 5 on weekdays. On Saturdays, the cafe is open 10 to 2.",
        "Open 9-5 (Saturdays 10-2). It is closed on Sunday.",
        "Monday to Saturday 9-5, except Saturday, when it is open 10-2.",
    ],
    NOT_MONDAY: [
        "Open daily except Monday, 9 to 5.",
        "Open 9 to 5 every day except Mondays.",
        "Open 9 am to 5 pm, Tuesday to Sunday. It is closed on Mondays.",
        "Closed on Mondays, and open 9-5 on other days.",
        "9am-5pm, Monday closed",
    ],
    LUNCH: [
        "Mon-Fri 9-1 and 2-5",
        "9:00-13:00, 14:00-17:00 on weekdays",
        "Weekdays 9-5, closed for lunch from 1 to 2.",
        "Mon-Fri 9am-5pm (closed 1-2pm)",
        "Mon-Fri 9-5 with a lunch break between 1 and 2",
    ],
    LATE_FRIDAY: [
        "Open weekdays 9 to 5, and until 6 on Fridays.",
        "Mon-Thu 9-5, Friday until 6pm",
        "Weekdays 9-5. On Fridays it closes at 6.",
    ],
    "Mon-Sun 24 hours": [
        "24 hours",
        "Open 24/7.",
        "Reception is staffed 24 hours a day.",
        "It is open day and night.",
        "Room service is available around the clock on extension 655.",
        "The gym in room B14 opens with your key card at any hour.",
        "The chapel never closes.",
    ],
    "Mon-Sun 12:00-24:00": ["noon to midnight", "Open from 12 noon until 12 midnight daily."],
    "Mon-Sun 09:30-17:15": ["9.30am-5.15pm", "Open 0930-1715", "Open 9.30 to 5.15."],
    "Mon-Sun 18:00-21:00": ["Dinner is served from 6 to 9.", "6-9pm"],
    "Mon-Thu closed; Fri-Sat 20:00-02:00; Sun closed": ["Fri & Sat 8pm-2am"],
    "Mon closed; Tue-Sun unsure": ["The gallery is closed on Mondays."],
    "Mon-Fri 09:00-17:00; Sat unsure; Sun closed": [
        "Mon-Fri 9-5, Saturday by appointment",
        "Weekdays 9-5 and Saturday mornings.",
        "Weekdays 9-5, and the first Saturday of the month 10-2.",
    ],
    "Mon-Sun unsure": [
        "Open 9-5 in summer and 10-4 in winter.",
        "Open April to October, 10am to 6pm.",
        "Open 10am-6pm from 1 April to 30 September.",
        "Mon-Fri 9-5 during term time.",
        "Open 9-5, and 10-2 on bank holidays.",
        "The pool is open 7am-9pm and the sauna 10am-8pm.",
        "Breakfast is 7-10am and dinner is 6-9pm.",
        "The cafe is open Mon-Fri 9-5 and the shop on Saturday 10-2.",
        "Open 7 to 11.",
    ],
    "None": [
        "Check-in starts at 15:10.",
        "Check-in is from 3pm and check-out is until 11am.",
        "Parking costs £2.80 for up to two hours and £7.60 for 24 hours.",
        "Allow 24 hours for a reply.",
        "Cancel 24 hours before your visit.",
        "Tickets cost £5.50 to £9.30 on weekdays.",
        "Call extensions 1200-1230.",
        "The club is for children aged 5-12 on Saturdays.",
        "Trains leave from platforms 1 to 4 daily.",
        "The tour takes 1-2 hours.",
        "2-3 visitors are allowed at a bed.",
        "The house was built from 1830 to 1845.",
        "Children must be supervised at all times.",
        "Parking is free from 6pm to 8am.",
        "The lift is close to the Sunday market.",
        "",
    ],
}


@pytest.mark.parametrize(
    ("text", "expected"), [(text, hours) for hours, texts in READINGS.items() for text in texts]
)
def test_hours_as_operators_write_them(text, expected):
    assert str(parse_hours(text)) == expected


def test_a_night_runs_into_a_closed_day_and_the_end_is_exclusive():
    hours = parse_hours("Sunday 8pm-2am")
    moments = [MONDAY + timedelta(hours=hour) for hour in (-5, -4, 1.99, 2)]
    assert [hours.is_open(moment) for moment in moments] == [False, True, True, False]
    assert hours.is_open(MONDAY.replace(tzinfo=ZoneInfo("Asia/Tokyo")))


def test_a_closure_without_times_is_unsure_only_around_it():
    hours = parse_hours("Open 9-5, closed for lunch.")
    assert [hours.is_open(MONDAY.replace(hour=h)) for h in (8, 10, 13)] == [False, True, None]


@pytest.mark.parametrize("seed", range(5))
def test_a_week_written_any_way_is_read_back(seed):
    rng = random.Random(seed)
    names = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    for _ in range(60):
        clock = rng.choice(["%H:%M", "%H%M", "%-I:%M %p", "%-I.%M%p"])
        form = rng.choice(["{days} {a}-{b}", "{days}: {a} to {b}", "from {a} until {b} on {days}"])
        cuts, length = [0, *sorted(rng.sample(range(1, 7), 2)), 7], rng.choice([3, 9])
        parts, spans = [], []
        for first, after in pairwise(cuts[: rng.choice([3, 4])]):
            start = timedelta(minutes=5 * rng.randrange(60, 200))
            end = start + timedelta(minutes=5 * rng.randrange(12, 140))
            days = " to ".join(dict.fromkeys([names[first][:length], names[after - 1][:length]]))
            a, b = ((MONDAY + time).strftime(clock) for time in (start, end))
            parts.append(form.format(days=days, a=a, b=b))
            spans += [(timedelta(day) + start, timedelta(day) + end) for day in range(first, after)]
        text = "The desk is open " + rng.choice(["; ", ", ", ", and ", "\n"]).join(parts)
        hours = parse_hours(text)
        for offset in (timedelta(minutes=rng.randrange(7 * 1440)) for _ in range(40)):
            moments = (offset, offset + timedelta(7))
            expected = any(a <= moment < b for a, b in spans for moment in moments)
            assert hours.is_open(MONDAY + offset) is expected, text


def test_no_jumble_of_its_words_breaks_it():
    rng = random.Random(0)
    words = " ".join(text for texts in READINGS.values() for text in texts).split()
    for _ in range(3000):
        hours = parse_hours(" ".join(rng.choices(words, k=rng.randrange(1, 14))))
        assert hours is None or (str(hours) and hours.is_open(MONDAY) in (True, False, None))


def test_the_documented_examples():
    table = (ROOT / "docs/facts.md").read_text().split("in English only:\n\n")[1].split("\n\n")[0]
    for row in table.splitlines()[2:]:
        written, expected = row.strip("| ").split(" | ")
        assert str(parse_hours(written)) == expected
