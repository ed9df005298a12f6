"""Makes facts of the paragraphs and lists in a document, with the headings above them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from edge_agent.config.hours import names_days
from edge_agent.config.sentences import finished, is_sentence, leans_back, listed, with_their_lists
from edge_agent.config.text import LONGEST_TEXT
from edge_agent.facts.blocks import MINOR, Block, Bullets, Heading, Paragraph, Table
from edge_agent.facts.columns import is_known
from edge_agent.facts.sourced import SourcedFact, sourced
from edge_agent.facts.tables import table_facts
from edge_agent.facts.topics import begins_with_days, is_general, under_topic

_ABOUT_THE_FILE = re.compile(r"(?i)(?:last )?(?:updated|revised|reviewed)\b.{0,30}\d.{0,20}$")
_MOST_QUESTIONS = 20  # in a row, that share an answer


def prose_facts(blocks: Iterable[Block], name: str) -> Iterator[SourcedFact]:
    """Yield the facts in the blocks of the file called `name`."""
    sections: list[tuple[Heading, list[Block]]] = [(Heading(0, "", 0), [])]
    for block in blocks:
        if isinstance(block, Heading):
            sections.append((block, []))
        else:
            sections[-1][1].append(block)
    levels = [heading.level for heading, _ in sections[1:]]
    title = sections[1][0] if levels[:1] == [1] and levels.count(1) == 1 else None
    above: list[Heading] = []
    questions: list[str] = []
    for heading, body in sections:
        above = [*(other for other in above if other.level < heading.level), heading]
        topic = _topic([other for other in above if other is not title])
        questions = [*questions[-_MOST_QUESTIONS:], heading.text] if heading.asks else []
        if questions and body:
            answer, body = _answer_and_rest(heading, body)
            text = finished(_joined(answer))
            # "When is it open?" needs its topic.
            if text and re.search(r"(?i)\b(?:it|they|them)\b", heading.text):
                text = under_topic(topic, text)
            if text:
                yield from sourced(f"{name}, line {heading.line}", text, questions=questions)
            tables = [block for block in body if isinstance(block, Table)]
            if tables and not text:
                yield from _asked_table(tables[0], heading, name, topic)
                body = [block for block in body if block is not tables[0]]
            questions = []
        yield from _topic_facts(body, topic, title.text if title else "", name)


def _topic(headings: list[Heading]) -> str:
    """Return the nearest heading that names a subject, as "Cafe" does above "Opening hours"."""
    names = [each.text for each in headings if not each.asks and not is_general(each.text)]
    if len(names) > 1 and (is_known(names[-1]) or names_days(names[-1])):
        return f"{names[-2]} {names[-1] if names_days(names[-1]) else names[-1].lower()}"
    return names[-1] if names else ""


def _answer_and_rest(question: Heading, body: list[Block]) -> tuple[list[Block], list[Block]]:
    """Split off the blocks that answer a question. Only a true heading's answer spans a gap."""
    count = 0
    for before, block in zip([None, *body], body, strict=False):
        if isinstance(block, Table):
            break
        if before and question.level == MINOR and isinstance(block, Paragraph):
            touches = isinstance(before, Paragraph) and block.line == before.line + 1
            if not touches and not leans_back(block.text):
                break
        count += 1
    lead_in = count == 1 and len(body) > 1 and _joined(body[:1]).endswith(":")
    return ([], body) if lead_in else (body[:count], body[count:])


def _joined(blocks: list[Block]) -> str:
    text = ""
    for block in blocks:
        if isinstance(block, Bullets):
            text = finished(listed(text, [item.text for item in block.items]))
        elif isinstance(block, Paragraph):
            text = listed("", [text, block.text]) if text else block.text
    return text


def _asked_table(table: Table, question: Heading, name: str, topic: str) -> Iterator[SourcedFact]:
    """Make one answer of a short table beneath a question, and a fact a row of a long one."""
    rows = list(table_facts(table.rows, f"{name}, line", topic, headed=any(table.rows[0].cells)))
    if len(rows) > 7:
        yield from rows
    else:
        text = " ".join(row.fact.text for row in rows)
        yield from sourced(f"{name}, line {question.line}", text, questions=[question.text])


def _topic_facts(body: list[Block], topic: str, title: str, name: str) -> Iterator[SourcedFact]:
    lead = ""
    for is_table, group in groupby(body, lambda block: isinstance(block, Table)):
        run = list(group)
        if is_table:
            for table in (block for block in run if isinstance(block, Table)):
                headed = any(table.rows[0].cells)
                yield from table_facts(table.rows, f"{name}, line", lead or topic, headed)
            continue
        statements = _statements(run)
        leads_on = statements and statements[-1][1].endswith(":") and run[-1] is not body[-1]
        lead = statements.pop()[1].rstrip(":") if leads_on else ""
        for line, text in statements:
            # The file's title is the subject only of words that have none of their own.
            needs_title = leans_back(text) or begins_with_days(text)
            subject = topic or (title if needs_title and not is_general(title) else "")
            text = under_topic(subject, finished(text))
            yield from sourced(f"{name}, line {line}", text, label=subject)


def _statements(blocks: list[Block]) -> list[tuple[int, str]]:
    """Return a text for each paragraph and bullet, but one for a list that makes a single point."""
    found: list[tuple[int, str]] = []
    for block in blocks:
        if isinstance(block, Paragraph) and not _ABOUT_THE_FILE.match(block.text):
            found.append((block.line, block.text))
        elif isinstance(block, Bullets):
            items = [(item.line, item.text) for item in block.items]
            if found and found[-1][1].endswith(":"):
                line, lead = found.pop()
                if not all(is_sentence(text) for _, text in items) or is_sentence(lead):
                    items = [(line, finished(listed(lead, [text for _, text in items])))]
                else:
                    items = [(n, under_topic(lead[:-1], text)) for n, text in items]
            found += items
    joined: list[tuple[int, str]] = []
    in_timetable = False
    for line, text in with_their_lists(found):
        is_a_day = begins_with_days(text) and not is_sentence(text)
        has_room = joined and len(joined[-1][1]) + len(text) < LONGEST_TEXT
        if has_room and ((is_a_day and in_timetable) or leans_back(text)):
            joined[-1] = (joined[-1][0], listed("", [joined[-1][1], text]))
        else:
            joined.append((line, text))
        in_timetable = is_a_day
    return joined
