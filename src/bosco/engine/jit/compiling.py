"""The decorators that turn Python into machine code.

A *kernel* is called from Python. A *step* is called only by kernels and other steps. Numba would
optimise and assemble each step, and again inside each of its callers; here a step is only
translated, and the kernel that uses it is optimised once as a whole.
"""

import contextlib
import functools
import gc
from collections.abc import Callable, Hashable, Iterator
from graphlib import TopologicalSorter
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import codegen, compiler, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

from bosco.engine.jit.caching import KernelCache
from bosco.engine.jit.checks import CheckSubscripts
from bosco.engine.jit.memory import type_key, type_of
from bosco.engine.jit.waits import Waits

Arguments = ParamSpec("Arguments")
Feature = TypeVar("Feature")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_waits = Waits()


class _StepLibrary(codegen.JITCodeLibrary):
    callees: tuple[Any, ...] = ()

    def add_linking_library(self, library: Any) -> None:
        self.callees += (library,)  # only the kernel links them, or each would be copied at every level

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(codegen.JITCodeLibrary):
    _linking_libraries: list[Any]

    def finalize(self) -> None:
        # Callers come first, since the linker drops a function that nothing has called so far.
        order: TopologicalSorter[Any] = TopologicalSorter()
        waiting = list(self._linking_libraries)
        for library in waiting:
            order.add(library, *(callees := getattr(library, "callees", ())))
            waiting += [callee for callee in dict.fromkeys(callees) if callee not in waiting]
        self._linking_libraries = list(order.static_order())[::-1]
        super().finalize()

    def _optimize_final_module(self) -> None:
        # Loops are vectorised by hand, and most run a few times: unrolling them only adds branches.
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = options.slp_vectorization = False
        options.loop_unrolling = options.loop_interleaving = False
        passes = llvm.create_pass_builder(self._codegen._tm, options)
        passes.getModulePassManager().run(self._final_module, passes)


class _StepCompiler(compiler.CompilerBase):
    """Only the passes that plain loops over spans need."""

    def define_pipelines(self) -> list[PassManager]:
        passes = PassManager("step")
        for needed in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.DeadBranchPrune,  # drops what an argument of None switches off
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            CheckSubscripts,
            typed_passes.PreLowerStripPhis,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(needed)
        passes.finalize()
        return [passes]


class _KernelCompiler(_StepCompiler):
    def compile_extra(self, function: Any) -> Any:
        _waits.begin()
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        compiled = super().compile_extra(function)
        _waits.end()
        return compiled


def _register_step(function: Function, inline: bool, optional: bool) -> Function:
    @functools.cache
    def translate(arguments: tuple[types.Type, ...]) -> Any:
        if optional and arguments[0] == types.none:
            return None
        _waits.go_on()
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.forceinline = "numpy", inline
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = _StepLibrary(target.codegen(), function.__name__)
        return compiler.compile_extra(
            typing, target, function, arguments, None, flags, {}, library, _StepCompiler
        )

    class Typing(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, args: Any, _: Any) -> Any:
            # One translation serves all sizes of integer.
            arguments = tuple(
                types.int64 if isinstance(arg, types.Integer) else types.unliteral(arg) for arg in args
            )
            translated = translate(arguments)
            return translated.signature if translated else signature(types.none, *arguments)

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        translated = translate(sig.args)
        if translated is None:
            return context.get_dummy_value()
        context.add_linking_libs([translated.library])
        return context.call_internal(builder, translated.fndesc, sig, args)

    return function


def step(function: Function) -> Function:
    """A function that kernels call."""
    return _register_step(function, inline=False, optional=False)


def inlined(function: Function) -> Function:
    """A step that is always merged into its caller."""
    return _register_step(function, inline=True, optional=False)


def optional(
    function: Callable[Concatenate[Feature, Arguments], None],
) -> Callable[Concatenate[Feature | None, Arguments], None]:
    """A step that does nothing, and is not compiled, when its first argument is None."""
    return cast(Any, _register_step(function, inline=False, optional=True))


@contextlib.contextmanager
def _compiler() -> Iterator[None]:
    """Numba's compiler, for this thread alone and despite NUMBA_DISABLE_JIT: no kernel runs as Python."""
    with global_compiler_lock:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        collects = gc.isenabled()
        gc.disable()  # the compiler makes millions of objects, and collecting them is a tenth of its time
        try:
            yield
        finally:
            if collects:
                gc.enable()
            numba.config.DISABLE_JIT = disabled


class Kernel(Generic[Arguments, Result]):
    """A function compiled on its first call with each set of types. It runs without the GIL."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function, self._cache = function, KernelCache(function)
        self._entries: dict[Hashable, Callable[..., Result]] = {}
        functools.update_wrapper(self, function)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = tuple(map(type_key, args))
        if key not in self._entries:
            with _compiler():
                self._entries[key] = self._dispatcher.compile(tuple(map(type_of, key)))
        return self._entries[key](*args, **kwargs)

    @functools.cached_property
    def _dispatcher(self) -> Any:
        options = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
        dispatcher = numba.njit(pipeline_class=_KernelCompiler, **options)(self._function)
        dispatcher._cache = self._cache
        return dispatcher


kernel = Kernel
