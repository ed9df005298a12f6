"""List the gestures in clips, with the gate alone."""

import argparse
import os
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from edge_agent.cli.options import add_config, add_events, config_from
from edge_agent.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clips", nargs="+", metavar="CLIP", help="a video file or a picture")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help="write the clip with landmarks and gestures drawn on it: a .mp4 file, or a folder",
    )
    add_config(parser, model=False)
    add_events(parser)


def _videos(clips: Sequence[str], out: Path) -> dict[str, Path]:
    if out.suffix.lower() in (".mp4", ".mkv", ".mov"):
        if len(clips) > 1:
            raise InputError(f"{out}: can hold only one clip; give a folder as --out")
        videos = {clips[0]: out}
    else:
        videos = {}
        for clip in clips:
            name = out / f"{Path(clip).stem}.gestures.mp4"
            videos[clip] = (
                name.with_suffix(f".{len(videos) + 1}.mp4") if name in videos.values() else name
            )
    for video in videos.values():
        if os.path.realpath(video) in map(os.path.realpath, clips):
            raise InputError(f"{video}: is one of the clips; choose another name for --out")
    return videos


def run(options: argparse.Namespace) -> int:
    from edge_agent.cli.report import Report
    from edge_agent.gate.overlay import write_overlay
    from edge_agent.runtime.replay import watch_gestures
    from edge_agent.sources.clip import Clip

    config = config_from(options)
    videos = _videos(options.clips, options.out) if options.out else {}
    with closing(Report(options.events)) as report:

        def play(clip: Clip) -> None:
            looks = watch_gestures(clip, config, report, report.stats)
            if videos:
                write_overlay(videos[clip.name], looks)
            else:
                deque(looks, maxlen=0)

        report.each_clip(options.clips, play)
        report.summarise()
    return report.status
