"""Takes a student out of Tutelage: as an ONNX file, or as an object that plays in Python."""

import json
import logging
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from ..arena.errors import UserError, import_extra
from ..arena.files import write_atomically
from ..students.network import Network
from ..students.standalone import Agent, Standalone
from ..students.store import build_network, read_student
from .storage.runs import latest_run, student_file

OPSET = 18


@dataclass(frozen=True)
class Exported:
    file: str
    inputs: dict[str, list[int]]  # by name, each shape without its leading batch dimension
    outputs: dict[str, list[int]]
    actions: list[str]  # the order of the scores


def _network(student: str | Path | None) -> Network:
    file = student_file(latest_run() if student is None else Path(student))
    card, weights = read_student(file)
    if card.shape.kind == "table":
        raise UserError(
            f"{file} is a table, which reads numbered states rather than observations. "
            "Train with --student recurrent or qnet to take a student elsewhere."
        )
    return build_network(card, weights).eval()


def load_student(
    student: str | Path | None = None, *, greedy: bool = False, seed: int | None = None
) -> Agent:
    """The student of a run folder or a student file. None of the run's own code is imported."""
    return Agent(_network(student), greedy, seed)


def export(student: str | Path | None, out: str | Path) -> Exported:
    """Write one decision of a student as ONNX, with its memory as an input and an output."""
    for needed in ("onnx", "onnxscript"):
        import_extra(needed, "onnx")
    out = Path(out)
    if out.suffix.lower() != ".onnx":
        raise UserError(f"The name {out} must end in .onnx.")
    module = Standalone(_network(student)).eval()
    spec, options = module.network.spec, module.network.options
    inputs = {
        ".".join(["observation", *map(str, piece.path)]): list(piece.shape)
        for piece in module.pieces
    }
    inputs["memory"] = [module.memory_size]
    if spec.masked:
        inputs["action_mask"] = [options]
    outputs = {
        "action": list(module.actions.shape),
        "scores": [options],
        "next_memory": [module.memory_size],
    }
    model = _trace(module, inputs, list(outputs)).model_proto
    scores = "means" if spec.actions.dials else "logits"
    metadata = {
        "game": f"{spec.name} version {spec.version}",
        "action_names": json.dumps(spec.actions.names),
        "action_space": json.dumps(asdict(module.actions)),
        "scores": "Q-values" if module.network.is_q else scores,
        "memory": "Zeros at the start of an episode; after that, the last next_memory.",
    }
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=value)
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths in them
    write_atomically(out, model.SerializeToString())
    return Exported(str(out), inputs, outputs, list(spec.actions.names))


def _trace(
    module: Standalone, inputs: dict[str, list[int]], outputs: list[str]
) -> torch.onnx.ONNXProgram:
    examples = [torch.ones(2, *shape) for shape in inputs.values()]
    count, batch = len(module.pieces), {0: "batch"}
    levels = {log: log.level for log in map(logging.getLogger, ("torch.onnx", "onnxscript"))}
    for log in levels:
        log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module,
                (examples[:count], *examples[count:]),
                input_names=list(inputs),
                output_names=outputs,
                dynamic_shapes=([batch] * count, *[batch] * (len(examples) - count)),
                opset_version=OPSET,
                verbose=False,
            )
    finally:
        for log, level in levels.items():
            log.setLevel(level)
    assert program is not None
    return program
