"""Carries out the agent's requests on a model, a step at a time."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from edge_agent.agent.clock import Clock
from edge_agent.agent.observation import Observer
from edge_agent.agent.requests import (
    AddAudio,
    AddFrame,
    AddTurn,
    Ask,
    ClearContext,
    Done,
    Generate,
    Observe,
    Prepare,
    React,
    RecallFrames,
    Refused,
    Request,
    Result,
    SetPersona,
    Stop,
    TruncateReply,
)
from edge_agent.errors import InputError
from edge_agent.memory.frame_recall import FrameRecall
from edge_agent.messages import ModelOutput, ReplyEnded, Token
from edge_agent.models.stream import Pause, Stream, no_pause
from edge_agent.observer.observer import HeadObserver, WatchObserver
from edge_agent.observer.watches import WatchTrigger


class ModelServer:
    """Serves requests on a model's stream, and passes each result to `deliver`."""

    def __init__(
        self,
        stream: Stream,
        trigger: WatchTrigger,
        recall: FrameRecall,
        clock: Clock,
        deliver: Callable[[Result], None],
    ) -> None:
        self._stream, self._clock, self._deliver = stream, clock, deliver
        self._recall = recall
        self._observer: Observer = (
            HeadObserver(stream, self._on_output)
            if stream.own_head
            else WatchObserver(stream, trigger)
        )
        self._epoch = 0  # the epoch of the last request that belonged to the conversation
        self._observing: Request | None = None

    def serve(self, request: Request, between: Pause = no_pause) -> Request | None:
        """Serve `request`, and return what is left of it: a Generate goes a token at a time.

        A background frame calls `between` between its stages, which may serve other requests.
        """
        try:
            return self._perform(request, between)
        except InputError as error:
            self._deliver(Result(Refused(str(error)), request, self._clock.measured()))
            return None

    def forget(self) -> None:
        """Clear the model's context, as after a failure."""
        self._stream.forget()

    def _perform(self, request: Request, between: Pause) -> Request | None:
        stream, work = self._stream, request.work
        if not isinstance(work, Observe | Prepare):
            self._epoch = request.epoch
        if isinstance(work, Ask | React | AddTurn | TruncateReply | Stop):
            stream.stop()  # the preceding frame may have triggered a reply of the model's own
        match work:
            case Observe(frame):
                self._observing = request
                self._recall.note(frame.t, frame.picture)
                found = self._observer.observe(frame, between)
                self._deliver(Result(found, request, self._clock.measured()))
            case Prepare(frame):
                stream.prepare(frame.picture, between)
            case AddFrame(frame):
                self._recall.note(frame.t, frame.picture)
                self._pass_on(stream.see(frame.picture, cue=True), request)
            case RecallFrames(around):
                for moment in self._recall.recall(around):
                    self._pass_on(stream.see(moment.decode(), cue=True, exact=True), request)
            case SetPersona(text):
                stream.set_persona(text)
            case AddAudio(second):
                self._pass_on(stream.hear(second), request)
            case Ask(text):
                self._pass_on(stream.ask(text), request)
            case React(instruction, opening, aside):
                self._pass_on(stream.react(instruction, opening, aside), request)
            case AddTurn(question, answer):
                stream.told(question, answer)
            case TruncateReply(said):
                stream.unsay(said)
            case Generate(characters):
                return self._write(request, characters)
            case ClearContext(keep_scene):
                self._recall.clear()
                stream.forget(keep_scene=keep_scene)
        return None

    def _write(self, request: Request, characters: float) -> Request | None:
        step = list(self._stream.write()) or [ReplyEnded()]
        self._pass_on(step, request)
        characters -= sum(len(what.text) for what in step if isinstance(what, Token))
        if characters > 0 and not isinstance(step[-1], ReplyEnded):
            return replace(request, work=Generate(characters))
        self._deliver(Result(Done(), request, self._clock.measured()))
        return None

    def _pass_on(self, outputs: Iterable[ModelOutput], request: Request) -> None:
        for what in outputs:
            self._deliver(Result(what, request, self._clock.measured()))

    def _on_output(self, what: ModelOutput) -> None:
        """Deliver a frame's output as part of the open reply, which may be newer than the frame."""
        assert self._observing is not None
        self._pass_on([what], replace(self._observing, epoch=self._epoch))
