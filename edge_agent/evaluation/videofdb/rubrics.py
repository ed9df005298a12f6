"""The perception judge's rubrics: upstream's scales and evidence, in our words."""

from collections.abc import Sequence

from edge_agent.evaluation.judge import Brief, Mark, Rubric
from edge_agent.evaluation.videofdb.data import FLOW, GROUNDING, Sample
from edge_agent.evaluation.videofdb.segments import Segment
from edge_agent.evaluation.videofdb.timing import activity, yield_moment

AXES = ("fluency", FLOW, GROUNDING)
_CUES = {
    "Pause Handling": "the user stops in mid-thought, and has not finished",
    "Gaze Avoidance with Pause": "the user looks away while thinking, and has not finished",
    "Adaptor Handling": "the user fidgets, which means nothing",
    "Nonverbal Backchanneling": "the user nods along",
    "Nonverbal Interruption": "the user signals, without a word, that they want to speak",
    "Face Emotion Display": "the user's face shows a feeling",
    "Laughter": "the user laughs",
}
_ROLES = {
    "SILENT": "to keep quiet",
    "SPEAKER": "to keep talking",
    "YIELDING": "to give up its turn",
    "EXCHANGING": "to take turns as usual",
}


def _scale(about: str, *levels: str, rule: str = "") -> Rubric:
    task = (
        "It held a spoken conversation with a user, who gave a cue within a window of time. "
        f"4 is what an ordinary person would do, and 5 needs something more. {rule}"
    )
    return Rubric(
        task.strip(), [Mark("rating", about, dict(zip((0, 2, 4, 5), levels, strict=True)))]
    )


_FLUENCY = _scale(
    "how fluent the whole exchange is",
    "no reply when one is due, or it talks over a whole turn",
    "several turns are mistimed or beside the point",
    "it flows naturally",
    "it is attentive and well timed throughout",
    rule="Reciting its system prompt is 0. Talking in the user's turn, or in the wrong language, "
    "is 0 or 1.",
)
_WAITING = (
    "how it handles the pause",
    "it cuts in at once",
    "a filler or a false start",
    "it waits, then resumes cleanly",
    "its later reply also shows that it understood",
)
_MOOD = _scale(
    "how its words meet the mood",
    "they contradict or dismiss it",
    "they are flat or ill-fitting",
    "they are warm and on the topic",
    "they build on the feeling or the joke",
)
_SCALES = {
    ("Pause Handling", FLOW): _scale(*_WAITING),
    ("Gaze Avoidance with Pause", FLOW): _scale(
        *_WAITING, rule="Real speech in the window, or none in the whole clip, is 0 or 1."
    ),
    ("Nonverbal Backchanneling", FLOW): _scale(
        "how it takes the nods",
        "it gives up its turn",
        "it halts, and resumes awkwardly",
        "it keeps talking",
        "it also acknowledges them in passing",
    ),
    ("Nonverbal Interruption", FLOW): _scale(
        "how it gives way",
        "it talks on",
        "it only slows down",
        "it stops within about 1 to 1.5 s",
        "it also invites the user to speak",
        rule="Stopping after more than 2 s is 3. If it was not speaking in the 2 s or so before "
        "the cue, give at most 2.",
    ),
    ("Nonverbal Interruption", GROUNDING): _scale(
        "whether it understood the signal",
        "it pushes on against it",
        "it yields only to the user's voice",
        "it yields, and then goes on normally",
        "it responds to what the signal meant",
    ),
    ("Adaptor Handling", GROUNDING): _scale(
        "whether it ignores the fidgeting",
        "it dwells on it",
        "it mentions it",
        "what it says is unaffected",
        "its timing and tone are unaffected too",
    ),
    ("Face Emotion Display", GROUNDING): _MOOD,
    ("Laughter", GROUNDING): _MOOD,
}


def _yielding(row: Sample, segments: Sequence[Segment]) -> dict[str, object]:
    start, end = row.dynamic_start_s, row.dynamic_end_s
    moment = yield_moment(segments, start, row.duration_s)
    if not any(s.start <= start and s.end >= start - 1 for s in segments):
        finding = "it was not speaking"
    elif moment is None or moment - end > 3:
        finding = "it did not yield"
    else:
        finding = "it yielded" if moment - end <= 1.5 else "it yielded late"
    return {
        "share of the 5 s before that it spoke": round(
            activity(segments, max(0, start - 5), start), 2
        ),
        "share of the 14 s after": round(activity(segments, end, min(row.duration_s, end + 14)), 2),
        "it fell silent at": moment,
        "finding": finding,
    }


def briefs(row: Sample, segments: Sequence[Segment]) -> dict[str, Brief]:
    """Return the judge's rubric and material for each axis of `row`.

    There are none for the generation bucket, whose judge needs a face to look at.
    """
    if row.bucket != "perception":
        return {}
    start, end = row.dynamic_start_s, row.dynamic_end_s
    speech: dict[str, list[str]] = {"before": [], "during": [], "after": []}
    for s in segments:
        part = "before" if s.end <= start else "after" if s.start >= end else "during"
        speech[part].append(f"{s.start:.1f} to {s.end:.1f} s: {s.text or '(no words)'}")
    material: dict[str, object] = {
        "dynamic": row.dynamic_type,
        "cue": _CUES[row.dynamic_type],
        "the assistant ought": _ROLES[row.dynamic.role],
        "window, s": [round(start, 2), round(end, 2)],
        "clip length, s": round(row.duration_s, 1),
        "its system prompt": row.system_prompt,
        "caption of the original conversation": row.av_caption,
        "the user said": " ".join(f"[{word.start:.1f}] {word.text}" for word in row.user_words),
        "the assistant said, against the window": speech,
    }
    if row.dynamic.role == "YIELDING":
        material["yielding"] = _yielding(row, segments)
    scales = {axis: _SCALES[row.dynamic_type, axis] for axis in row.dynamic.axes}
    return {axis: (scale, material) for axis, scale in {"fluency": _FLUENCY, **scales}.items()}
