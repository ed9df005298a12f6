"""Finds the files that hold a site's facts."""

import os
import re
from pathlib import Path

from edge_agent.config.site import Fact, SiteConfig

_FILE_NAME = re.compile(
    r"(?:files?: )?(?!www\.|\w+://)([^:]+\.(?:csv|tsv|xls[xm]?|ods|md|markdown|txt|docx?|pdf))",
    re.IGNORECASE,
)


def with_files_found(site: SiteConfig, folder: Path) -> SiteConfig:
    """Resolve `site.files` against `folder`, and move there any file's name given as a fact."""
    names, facts = list(site.files), []
    for fact in site.facts:
        if named := _files_named(fact, folder):
            names += named
        else:
            facts.append(fact)
    if not names:
        return site
    files = dict.fromkeys(str(folder / os.path.expanduser(name)) for name in names)
    return site.model_copy(update={"facts": tuple(facts), "files": tuple(files)})


def _files_named(fact: Fact, folder: Path) -> list[str]:
    if not (match := _FILE_NAME.fullmatch(fact.text)):
        return []
    if os.path.isfile(folder / match[1]):
        return [match[1]]
    names = re.split(r"[,;]?\s+", match[1])
    return names if all(map(_FILE_NAME.fullmatch, names)) else []
