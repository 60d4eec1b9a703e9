"""The second tier: one image for all that a profile shows, laid out by how it ran.

The image has two layers. The hot layer copies each busy block once for every chain of calls that
it ran under, so a call falls into its callee and a return has one target to compare with. The
general layer holds every block once, and takes over wherever the hot layer has no copy. It
returns to the hot layer after a long call that was seen under one chain only.
"""

import gc
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from ub_translator.blocks import BlockReader, SourceBlock
from ub_translator.graph import Node, direct_successors
from ub_translator.image import Image, ImageTooLargeError
from ub_translator.loops import unroll
from ub_translator.pipeline import optimised_image
from ub_translator.profile import Path, Profile
from ub_translator.program import Program
from ub_translator.rules.steps import CALL_FLOWS, INDIRECT_FLOWS, Flow

MAX_PREDICTIONS = 256
# An instruction usually takes 0.7 of an image's points. The general layer has the first claim.
_MAX_INSTRUCTIONS = 64_000
# A hot layer with gaps is soon left, and is worth only its busiest part.
_MAX_WHOLE_HOT_LAYER, _MAX_PARTIAL_HOT_LAYER = 40_000, 12_000
# Blocks. A shorter call seldom leaves the hot layer, and a way back costs the place some facts.
_LONG_CALL = 24
_MIN_HOT_COUNT = 4
_MAX_CALL_DEPTH = 24

Context = int  # names a chain of calls; 0 is none since the path began
Visit = tuple[Context, int]
Key = TypeVar("Key", bound=Hashable)


@contextmanager
def _without_collections() -> Iterator[None]:
    """Nearly all that is made lives to the end, so looking for garbage only takes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collections()
def optimise(program: Program, profile: Profile, reader: BlockReader | None = None) -> Image:
    """Raises ValueError if the profile holds none of the program's code."""
    reader = reader or BlockReader(program)
    flow = _ObservedFlow(reader.without_overlaps(set().union(*profile.paths)))
    for path, count in profile.paths.items():
        flow.follow(path, count)
    if not flow.counts:
        raise ValueError("the profile is empty")
    room = _MAX_INSTRUCTIONS
    while True:
        try:
            return optimised_image(program, _nodes(flow, room), flow.starts)
        except ImageTooLargeError:
            room = room * 2 // 3


def _nodes(flow: "_ObservedFlow", room: int) -> list[Node]:
    general = _general_layer(flow, room)
    room -= sum(len(node.block.rules) for node in general.values())
    hot = _hot_layer(flow, general, room)
    _lead_back(flow, general, hot)
    # An entry costs its block all facts, so a rare one is left to the general layer.
    busy_starts = [
        hot[0, address]
        for address, count in flow.starts.most_common()
        if count >= _MIN_HOT_COUNT and (0, address) in hot
    ]
    for node in busy_starts:
        node.is_entry = True
    for address in (flow.starts.keys() | flow.computed_targets) & general.keys():
        start = hot.get((0, address))
        general[address].is_entry = not (start and start.is_entry)

    ways_back = [later for node in general.values() for later in node.successors.values()]
    nodes = _layout(busy_starts + ways_back, {*hot.values(), *unroll(hot.values())}, [])
    entries = [node for node in general.values() if node.is_entry]
    return nodes + _layout(entries, set(general.values()), nodes)


class _ObservedFlow:
    """Counts of blocks and edges, by the calls in progress."""

    def __init__(self, parts: Mapping[int, list[SourceBlock]]) -> None:
        self._parts = parts
        self.blocks = {part.start: part for run in parts.values() for part in run}
        self._contexts: dict[Visit, Context] = {}
        self.counts: Counter[Visit] = Counter()
        self.edges: Counter[tuple[Visit, Visit]] = Counter()
        self.starts: Counter[int] = Counter()
        self.computed_targets: set[int] = set()
        self.after_long_calls: set[int] = set()

    def follow(self, path: Path, count: int) -> None:
        counts, edges, parts = self.counts, self.edges, self._parts
        calls: list[Visit] = []  # where each call in progress should return to
        call_steps: list[int] = []
        context = 0
        previous: Visit | None = None
        block: SourceBlock | None = None
        for step, address in enumerate(path):
            if block is None:
                self.starts[address] += count
            else:
                flow = block.last.flow
                if flow in INDIRECT_FLOWS:
                    self.computed_targets.add(address)
                elif address != block.target and address != block.end:
                    return  # the code has changed since the trace, or the trace has a gap
                if flow in CALL_FLOWS:
                    calls.append((context, block.end))
                    call_steps.append(step)
                    context = self._context_of(calls)
                elif flow is Flow.RETURN:
                    context = calls.pop()[0] if calls else 0
                    if not call_steps or step - call_steps.pop() >= _LONG_CALL:
                        self.after_long_calls.add(address)
            for block in parts[address]:
                visit = context, block.start
                counts[visit] += count
                if previous:
                    edges[previous, visit] += count
                previous = visit

    def _context_of(self, calls: list[Visit]) -> Context:
        if len(calls) > _MAX_CALL_DEPTH:
            return calls[-1][0]
        return self._contexts.setdefault(calls[-1], len(self._contexts) + 1)


def _busiest(counts: Counter[Key], blocks: Mapping[Key, SourceBlock], room: int) -> dict[Key, Node]:
    nodes = {}
    for key, count in counts.most_common():
        room -= len(blocks[key].rules)
        if room < 0:
            break
        nodes[key] = Node(blocks[key], count=count)
    return nodes


def _connect(node: Node, observed: Iterable[tuple[Node, int]], general: Mapping[int, Node]) -> None:
    """`observed` comes likeliest first, and so do the node's successors."""
    direct = direct_successors(node.block)
    is_indirect = node.block.flow in INDIRECT_FLOWS
    for successor, count in observed:
        address = successor.block.start
        if address in direct or (is_indirect and len(node.successors) < MAX_PREDICTIONS):
            node.successors.setdefault(address, successor)
            node.counts.setdefault(address, count)
    for address in direct:
        if address in general:
            node.successors.setdefault(address, general[address])


def _general_layer(flow: _ObservedFlow, room: int) -> dict[int, Node]:
    counts: Counter[int] = Counter()
    for (_, address), count in flow.counts.items():
        counts[address] += count
    nodes = _busiest(counts, flow.blocks, room)

    targets: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for ((_, source), (_, target)), count in flow.edges.items():
        targets[source][target] += count
    for address, node in nodes.items():
        node.is_general = True
        _connect(
            node, ((nodes[a], n) for a, n in targets[address].most_common() if a in nodes), nodes
        )
    return nodes


def _hot_layer(flow: _ObservedFlow, general: Mapping[int, Node], room: int) -> dict[Visit, Node]:
    counts = Counter(
        {
            visit: count
            for visit, count in flow.counts.items()
            if count >= _MIN_HOT_COUNT and visit[1] in general
        }
    )
    blocks = {visit: flow.blocks[visit[1]] for visit in counts}
    if sum(len(block.rules) for block in blocks.values()) > min(room, _MAX_WHOLE_HOT_LAYER):
        room = min(room, _MAX_PARTIAL_HOT_LAYER)
    nodes = _busiest(counts, blocks, room)

    observed: defaultdict[Visit, list[tuple[Node, int]]] = defaultdict(list)
    for (source, target), count in flow.edges.most_common():
        successor = nodes.get(target) or general.get(target[1])
        if successor:
            observed[source].append((successor, count))
    for visit, node in nodes.items():
        node.has_caller = visit[0] != 0
        _connect(node, observed[visit], general)
    return nodes


def _lead_back(flow: _ObservedFlow, general: Mapping[int, Node], hot: Mapping[Visit, Node]) -> None:
    """Any other copy would have the wrong guess for its own return."""
    copies = Counter(address for _, address in flow.counts)
    only = {at: hot[context, at] for context, at in hot if copies[at] == 1}
    for node in general.values():
        if node.block.flow is Flow.RETURN:
            for address in node.successors.keys() & only.keys() & flow.after_long_calls:
                node.successors[address] = only[address]


def _layout(roots: list[Node], layer: set[Node], earlier: list[Node]) -> list[Node]:
    """Runs of likeliest successors, from the roots and from where earlier code enters the layer."""
    ordered: list[Node] = []
    waiting = roots + [successor for node in earlier for successor in node.successors.values()]
    for first in waiting:
        node: Node | None = first
        while node in layer:
            layer.remove(node)
            ordered.append(node)
            waiting += node.successors.values()
            node = next(iter(node.successors.values()), None)
    return ordered
