"""`bosco fit`: read, fit, score, and then save and tell."""

from dataclasses import dataclass, replace
from pathlib import Path

from bosco.cli import summary
from bosco.cli.columns.kinds import doubtful_marks
from bosco.cli.files.destinations import check_destinations, spare_all_but_models, spare_data
from bosco.cli.files.writing import write_bytes
from bosco.cli.fitting.findings import Findings
from bosco.cli.fitting.leaks import find_leaks, repeated_rows
from bosco.cli.fitting.preparing import Dataset, prepare
from bosco.cli.fitting.scoring import evaluate
from bosco.cli.fitting.sharding import table_to_shard, train_on_shards
from bosco.cli.fitting.training import Trained, train
from bosco.cli.notes import save_model
from bosco.cli.settings import ColumnSettings, FileSettings, ModelSettings
from bosco.cli.terminal import notice, progress, say_json


@dataclass(frozen=True)
class Outputs:
    model: Path
    report: Path | None
    as_json: bool


def run(
    path: Path, files: FileSettings, columns: ColumnSettings, settings: ModelSettings, outputs: Outputs
) -> None:
    check_destinations([outputs.model, outputs.report], [path])
    spare_all_but_models(outputs.model)
    spare_data(outputs.report)
    if table := table_to_shard(path, settings):
        data, trained = train_on_shards(table, files, columns, settings)
    else:
        data = prepare(path, files, columns)
        trained = train(data.X, data.y, data.task, settings)
    findings = _study(data, settings, trained)
    _save(findings, outputs.model)
    if outputs.as_json:
        say_json(findings.as_dict())
    else:
        summary.say_findings(findings)
    for warning in findings.warnings:
        notice(warning, "Warning")
    if outputs.report is not None:
        _report(findings, outputs.report)


def _study(data: Dataset, settings: ModelSettings, trained: Trained) -> Findings:
    evaluation = evaluate(trained.truth, trained.predicted, data.task, trained.method)
    leaks = find_leaks(data.X, data.y, data.task)
    warnings = [*(leak.message for leak in leaks), repeated_rows(data.X, data.y, data.copies)]
    warnings += doubtful_marks(data.X.hstack([data.y]))
    return Findings(data, settings, trained, evaluation, leaks, list(filter(None, warnings)))


def _save(findings: Findings, path: Path) -> None:
    replaced = ", in place of the earlier one" if path.exists() else ""
    with progress("Saving", known=False):
        save_model(
            findings.trained.model, replace(findings.data.notes, is_tuned=findings.settings.tune), path
        )
    notice(f"the model is in {path}{replaced}.", "Saved", "green")


def _report(findings: Findings, path: Path) -> None:
    from bosco.cli.report.page import render

    write_bytes(render(findings).encode(), path)
    notice(f"the report is in {path}.", "Saved", "green")
