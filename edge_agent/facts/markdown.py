"""Finds the headings, questions, paragraphs, lists and tables in Markdown, and drops its marks."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from edge_agent.config.sentences import is_finished, is_sentence, listed, tidy, unwrapped
from edge_agent.facts import plain_text
from edge_agent.facts.blocks import ANSWER, MINOR, Block, Bullets, Paragraph, Table, heading
from edge_agent.facts.columns import Row

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n[\w-]+\s?[:=].*?\n(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_LISTS = ("bullet_list", "ordered_list")


def blocks(text: str) -> Iterator[Block]:
    """Yield the blocks of a Markdown file."""
    text = "\n".join(text.replace("\xa0", " ").splitlines())
    if front := _FRONT_MATTER.match(text):
        text = _blanked(front) + text[front.end() :]
    text = re.sub(r"(?m)^(#{1,6})(?=[A-Z][a-z])", r"\1 ", _COMMENT.sub(_blanked, text))
    # Indented text is never code here.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
    for node in SyntaxTreeNode(parser.parse(text)).children:
        yield from _blocks(node)


def _blanked(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _inline(node: SyntaxTreeNode) -> list[Token]:
    inline = node.children[0].token if node.children else None
    return [
        token
        for token in (inline and inline.children) or []
        if token.content or token.type != "text"
    ]


def _words(tokens: list[Token]) -> str:
    parts, struck = [], False
    for token in tokens:
        struck = token.type == "s_open" or (struck and token.type != "s_close")
        if token.type.endswith("break") or re.match(r"<br\b", token.content):
            parts.append("\n")
        elif token.type in ("text", "code_inline") and not struck:
            parts.append(token.content)
    return re.sub(r"^\[[ xX]\] |\[\^\w+\]:?|\s*\{#[\w-]+\}", "", "".join(parts))


def _blocks(node: SyntaxTreeNode) -> Iterator[Block]:
    line = _line(node)
    if node.type == "heading":
        text = tidy(_words(_inline(node)))
        # A sentence directly above a rule is not meant as a heading.
        if node.markup == "-" and text.endswith("."):
            yield from _paragraph(line, _inline(node))
        else:
            yield heading(line, text, int(node.tag[1]))
    elif node.type == "paragraph":
        yield from _paragraph(line, _inline(node))
    elif node.type in _LISTS:
        yield from _list(node)
    elif node.type == "table":
        rows = [row for part in node.children for row in part.children]
        cells = [[_words(_inline(cell)) for cell in row.children] for row in rows]
        yield Table(line, [Row(_line(row), texts) for row, texts in zip(rows, cells, strict=True)])
    elif node.type in ("html_block", "fence"):
        text = re.sub(r"(?is)<(script|style)\b.*?</\1>", "", node.content)
        text = re.sub(r"(?i)<br\b[^<>]*>|</(?:p|li|summary|h\d|tr)>(?!\n)", "\n", text)
        lines = html.unescape(re.sub(r"</?\w[^<>]*>", " ", text)).splitlines()
        yield from plain_text.line_blocks(line, lines)
    else:
        for child in node.children:
            yield from _blocks(child)


def _paragraph(line: int, tokens: list[Token]) -> Iterator[Block]:
    """Yield a paragraph's blocks. A line that is all in bold is a heading."""
    lines: list[list[Token]] = [[]]
    for token in tokens:
        if token.type.endswith("break"):
            lines.append([])
        else:
            lines[-1].append(token)
    start = 0
    for index, parts in enumerate([*lines, []]):
        kinds, text = [token.type for token in parts], tidy(_words(parts))
        bold = kinds[:1] == ["strong_open"] and "strong_close" not in kinds[:-1]
        bold = bold and kinds[-1] == "strong_close" and not ANSWER.match(text)
        titled = bold and (text.endswith("?") or not (is_finished(text) or is_sentence(text)))
        if titled or index == len(lines):
            plain = "\n".join(_words(parts) for parts in lines[start:index])
            yield from plain_text.line_blocks(line + start, plain.splitlines())
            start = index + 1
        if titled:
            yield heading(line + index, text, MINOR)


def _is_not_in_contents(item: SyntaxTreeNode) -> bool:
    """Say whether a list's item is more than a link to a heading of the same file."""
    tokens = _inline(item.children[0]) if item.children else []
    linked = bool(tokens) and str(tokens[0].attrs.get("href", "")).startswith("#")
    return not (linked and tokens[-1].type == "link_close")


def _list(node: SyntaxTreeNode) -> Iterator[Block]:
    items: list[Paragraph] = []
    for item in filter(_is_not_in_contents, node.children):
        inside = [block for child in item.children for block in _blocks(child)]
        if all(isinstance(block, Paragraph | Bullets) for block in inside):
            items += [Paragraph(_line(item), text) for text in [_item_text(inside)] if text]
        else:  # a question and its answer
            yield from [Bullets(items[0].line, items)] if items else []
            yield from inside
            items = []
    yield from [Bullets(items[0].line, items)] if items else []


def _item_text(inside: list[Block]) -> str:
    text = ""
    for block in inside:
        if isinstance(block, Bullets):
            text = listed(text, [item.text for item in block.items])
        elif isinstance(block, Paragraph):
            text = listed("", [part for _, part in unwrapped([text, block.text])])
    return text
