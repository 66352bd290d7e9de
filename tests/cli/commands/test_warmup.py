import sys

from bosco.engine.jit.compiling import Kernel


def kernels():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("bosco.")]
    return {one for module in modules for one in vars(module).values() if type(one) is Kernel}


def versions_in_use():
    return {(kernel.__name__, types) for kernel in kernels() for types in kernel._entries}


def test_a_fit_with_a_report_needs_no_kernel_that_warmup_missed(run, students, monkeypatch):
    """Other tests have filled the cache, so the absence of a wait would prove nothing."""
    for kernel in kernels():
        monkeypatch.setattr(kernel, "_entries", {})
    run("warmup")
    warmed = versions_in_use()
    run("fit students.csv --target passed --report page.html")
    assert warmed
    assert versions_in_use() - warmed == set()
