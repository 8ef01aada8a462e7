"""Meeting transcripts and subtitles, as turns: "[00:12:05] Ada: We ship on Friday."."""

import html
import re
from collections.abc import Iterator

import webvtt

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_storage.records import Record

# Short enough to be quoted whole, so that every quote has its time.
_LONGEST_TURN = 400
# Zoom and Meet write the speaker into the words.
_NAMED = re.compile(r"(?:([^\W\d][^:.!?]{0,40}): )?(.*)")


def read(file: File, job: ImportJob) -> Iterator[Record]:
    text = "\n".join(map(str.rstrip, job.text(file).strip().split("\n")))
    try:
        cues = webvtt.from_buffer(text.split("\n"), "vtt" if text.startswith("WEBVTT") else "srt")
    except webvtt.errors.MalformedFileError:
        raise Unreadable("it is neither WebVTT nor SubRip") from None
    job.leave_out(f"damaged or empty captions in {file.source}", text.count("-->") - len(cues))
    turns, last = list[str](), None
    for cue in cues.captions:
        for said in re.split(r"(?=<v[ .])", cue.raw_text):
            part = webvtt.Caption(text=said)
            words = " ".join(html.unescape(part.text).split())
            speaker, words = (part.voice, words) if part.voice else _NAMED.findall(words)[0]
            if turns and speaker in ("", last) and len(turns[-1] + words) < _LONGEST_TURN:
                turns[-1] += f" {words}".rstrip()
            elif words:
                last = speaker and html.unescape(speaker)
                turns.append(f"[{cue.start.partition('.')[0]}] {last and f'{last}: '}{words}")
    yield file.record((turn, None, 0) for turn in turns)
