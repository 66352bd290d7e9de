from bosco.engine.jit import waits


def test_each_wait_is_announced_once_and_a_moment_is_not(monkeypatch, capsys):
    clock, seen, counts = [1.0], waits.Waits(), []
    monkeypatch.setattr(waits, "perf_counter", lambda: clock[0])
    for seconds in 0.4, 0.4, 5, 0.2, 1.5, 6, 6:  # the first three are one fit
        seen.begin()
        for _ in range(10):
            clock[0] += seconds / 10
            seen.go_on()
        seen.end()
        counts.append(capsys.readouterr().err.count("compiling"))
    assert counts == [1, 0, 0, 0, 1, 1, 1]
