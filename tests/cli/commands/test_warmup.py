import re
import sys
from pathlib import Path

from bosco.engine.jit.compiling import Kernel


def kernels():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("bosco.")]
    return {one for module in modules for one in vars(module).values() if type(one) is Kernel}


def versions_in_use():
    return {(kernel.__name__, types) for kernel in kernels() for types in kernel._entries}


def test_the_guide_and_the_commands_need_no_kernel_that_warmup_missed(run, students, monkeypatch):
    """Other tests have filled the cache, so the absence of a wait would prove nothing."""
    for kernel in kernels():
        monkeypatch.setattr(kernel, "_entries", {})
    run("warmup")
    warmed = versions_in_use()
    monkeypatch.setenv("MPLBACKEND", "Agg")
    guide = (Path(__file__).parents[3] / "docs" / "guide.md").read_text("utf-8")
    exec("".join(re.findall(r"^```python\n(.*?)^```", guide, re.DOTALL | re.MULTILINE)), {})
    for target, options in [("passed", ""), ("passed", "--model tree"), ("attendance", "--tune --trees 20")]:
        run(f"fit students.csv --target {target} {options} -o m.bosco --report page.html")
        for command in "predict", "evaluate --allow-training-rows", "explain --row 2":
            run(f"{command} m.bosco students.csv")
        run("show m.bosco")
        for form in "sql", "onnx", "python", "json", "dot --tree 1", "svg --tree 1":
            run(f"export m.bosco --to {form} -o exported")
    assert versions_in_use() - warmed == set()
    unused = {kernel.__name__ for kernel in kernels() if not kernel._entries}
    for_sparse_matrices, for_an_idle_thread = {"_rank_entries", "scatter_rows", "wipe"}, {"_give"}
    assert unused <= for_sparse_matrices | for_an_idle_thread
