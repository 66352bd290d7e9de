"""`bosco fit`: read, fit, score, save, and print the findings."""

from dataclasses import replace
from pathlib import Path

from bosco.cli import summary, wording
from bosco.cli.errors import InputError
from bosco.cli.files.destinations import check_destinations, spare_all_but_models, spare_data
from bosco.cli.files.writing import write_bytes
from bosco.cli.fitting.findings import Findings
from bosco.cli.fitting.holding import Outcome, fit_and_score
from bosco.cli.fitting.leaks import doubtful_marks, find_leaks, repeated_rows
from bosco.cli.fitting.preparing import prepare
from bosco.cli.fitting.scoring import figures_of, headline_name
from bosco.cli.fitting.sharding import table_to_shard, train_on_shards
from bosco.cli.notes import save_model
from bosco.cli.settings import ColumnSettings, FileSettings, HoldingSettings, ModelSettings
from bosco.cli.terminal import notice, progress, say_json


def run(
    path: Path,
    files: FileSettings,
    columns: ColumnSettings,
    settings: ModelSettings,
    holding: HoldingSettings,
    output: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    output = output or Path(f"{path.absolute().stem}.bosco")
    check_destinations([output, report], [path])
    spare_all_but_models(output)
    spare_data(report)
    if table := table_to_shard(path, settings):
        if holding.group or holding.time:
            raise InputError(
                f"{path} is fitted in shards, which hold rows out at random. Leave out --group and --time, "
                "and score other groups or later rows with `bosco evaluate`."
            )
        data, trained = train_on_shards(table, files, columns, settings)
        evaluation = trained.evaluation(data.y, holding.positive)
        outcome = Outcome(
            data,
            trained,
            figures_of(evaluation, headline_name(data.y, data.task), trained.method, is_final=True),
        )
    else:
        outcome = fit_and_score(prepare(path, files, columns), files, settings, holding)
    findings = _assess(outcome, settings)
    _save(findings, output)
    if as_json:
        say_json(findings.as_dict())
    else:
        summary.say_findings(findings)
    for warning in findings.warnings:
        notice(warning, "Warning")
    if report is not None:
        _report(findings, report)


def _assess(outcome: Outcome, settings: ModelSettings) -> Findings:
    data = outcome.data
    leaks = find_leaks(data.X, data.y, data.target.name, data.task)
    if outcome.trained.periods is not None:  # a date that gives the target away is in the score already
        leaks = [leak for leak in leaks if data.verdicts[leak.columns[0]].kind != "date"]
    warnings = [*(leak.message for leak in leaks), repeated_rows(data.X, data.copies)]
    warnings += doubtful_marks(data.X, data.y, data.target.name)
    return Findings(
        data,
        settings,
        outcome.trained,
        outcome.figures,
        outcome.why,
        outcome.others,
        leaks,
        list(filter(None, warnings)),
    )


def _save(findings: Findings, path: Path) -> None:
    replaced = ", in place of the earlier one" if path.exists() else ""
    score = wording.brief_text(findings.evaluation) if findings.trained.periods is not None else ""
    notes = replace(findings.data.notes, is_tuned=findings.settings.tune, score=score)
    with progress("Saving", known=False):
        save_model(findings.trained.model, notes, path)
    notice(f"the model is in {path}{replaced}.", "Saved", "green")


def _report(findings: Findings, path: Path) -> None:
    from bosco.cli.report.page import render

    write_bytes(render(findings).encode(), path)
    notice(f"the report is in {path}.", "Saved", "green")
