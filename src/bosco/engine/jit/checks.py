"""A compiler pass that refuses what looks like NumPy, but would silently mean something else for a span."""

from typing import Any

from numba.core import errors, ir, types
from numba.core.compiler_machinery import AnalysisPass, register_pass

from bosco.engine.jit.memory import SpanType


@register_pass(mutates_CFG=False, analysis_only=True)
class CheckSubscripts(AnalysisPass):
    _name = "check_subscripts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        statements = [statement for block in state.func_ir.blocks.values() for statement in block.body]
        values = {one.target.name: one.value for one in statements if isinstance(one, ir.Assign)}
        for use in [*values.values(), *statements]:
            is_read = isinstance(use, ir.Expr) and use.op == "getitem"
            if is_read or isinstance(use, ir.SetItem):
                span = use.value if is_read else use.target
                if isinstance(state.typemap[span.name], SpanType):
                    _check_index(use.index, values, state.typemap)
        return False


def _check_index(index: ir.Var, values: dict[str, Any], typemap: dict[str, types.Type]) -> None:
    parts = [index]
    if isinstance(typemap[index.name], types.SliceType):
        parts = getattr(values[index.name], "args", [])
        if len(parts) != 2 or typemap[parts[1].name] != types.none:
            raise errors.TypingError("A span's only slice is span[start:], with no stop or step.", index.loc)
    first = getattr(typemap[parts[0].name], "literal_value", 0)
    if first < 0:
        raise errors.TypingError("A span's indices do not wrap around. Count from len(span).", index.loc)
