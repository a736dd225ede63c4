"""The backward pass through fake tensors that are on the card.

PyTorch's engine asks the driver for a stream as soon as it meets such a tensor. This one runs the
same nodes in the same order, so the graph that is traced, and each sum of gradients, is the same.
"""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any
from unittest import mock

import torch
from torch.autograd.function import BackwardCFunction

from ._placement import CARD

# A node, and one of its inputs.
Edge = tuple[Any, int]

_PASSES = itertools.count(1 << 32)


def gradients(
    outputs: Sequence[Any], seeds: Sequence[Any], inputs: Sequence[Any], create_graph: bool
) -> tuple[Any, ...]:
    """What `torch.autograd.grad` gives, with None for an input that is not used."""
    roots = [_edge_of(output) for output in outputs]
    wanted = [_edge_of(each) for each in inputs]
    wanted_nodes = {node for node, _ in wanted}
    awaited = _dependencies([node for node, _ in roots])
    needed = _leading_to(wanted_nodes, list(awaited))
    received: dict[Any, dict[int, Any]] = defaultdict(dict)
    ready: list[tuple[int, int, Any]] = []

    def hand_over(edges: Sequence[Edge], values: Sequence[Any]) -> None:
        for (node, index), value in zip(edges, values, strict=True):
            if node is None:
                continue
            if value is not None and (node in needed or node in wanted_nodes):
                value, earlier = _fitted(value, node, index), received[node].get(index)
                received[node][index] = value if earlier is None else earlier + value
            awaited[node] -= 1
            if not awaited[node] and node in needed:
                # The node that was made last runs first.
                heapq.heappush(ready, (-node._sequence_nr(), id(node), node))

    # A checkpoint recomputes once for each pass, which it knows by this number.
    number = next(_PASSES)
    with (
        mock.patch.object(torch._C, "_current_graph_task_id", lambda: number),
        torch.set_grad_enabled(create_graph),
    ):
        hand_over(roots, seeds)
        while ready:
            *_, node = heapq.heappop(ready)
            hand_over(node.next_functions, _applied(node, received[node]))
    return tuple(received[node].get(index) for node, index in wanted)


def _edge_of(value: Any) -> Edge:
    if isinstance(value, torch.Tensor):
        with torch.fx.experimental.proxy_tensor.disable_proxy_modes_tracing():
            value = torch.autograd.graph.get_gradient_edge(value)
    return value.node, value.output_nr


def _following(node: Any) -> list[Any]:
    return [other for other, _ in node.next_functions if other is not None]


def _dependencies(roots: list[Any]) -> Counter[Any]:
    """How many edges lead to each node."""
    counts, unvisited = Counter(roots), list(dict.fromkeys(roots))
    while unvisited:
        for node in _following(unvisited.pop()):
            unvisited += [node] * (node not in counts)
            counts[node] += 1
    return counts


def _leading_to(wanted: set[Any], nodes: list[Any]) -> set[Any]:
    earlier = defaultdict(list)
    for node in nodes:
        for other in _following(node):
            earlier[other].append(node)
    found, unvisited = set[Any](), list(wanted)
    while unvisited:
        fresh = set(earlier[unvisited.pop()]) - found
        found |= fresh
        unvisited += fresh
    return found


def _fitted(gradient: Any, node: Any, index: int) -> Any:
    """Undoes broadcasting and promotion."""
    metadata = node._input_metadata[index]
    summed = gradient.sum_to_size(metadata.shape) if gradient.dim() else gradient
    return summed.to(metadata.dtype)


def _applied(node: Any, given: dict[int, Any]) -> list[Any]:
    """A gradient or None for each edge that leaves a node."""
    values = [given.get(index) for index in range(len(node._input_metadata))]
    if not isinstance(node, BackwardCFunction):
        return _listed(node(*values))
    wants_zeros = getattr(node, "mufu_wants_zeros", True)
    filled = [
        torch.zeros(each.shape, dtype=each.dtype, device=CARD)
        if value is None and wants_zeros
        else value
        for value, each in zip(values, node._input_metadata, strict=True)
    ]
    # A `torch.autograd.Function` answers for all its arguments, and has edges for the tensors.
    answers = itertools.compress(_listed(node.apply(*filled)), node.needs_input_grad)
    return [None if other is None else next(answers) for other, _ in node.next_functions]


def _listed(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple) else [result]
